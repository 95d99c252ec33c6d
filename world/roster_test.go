package world

import (
	"testing"
	"time"
)

func emptyTable() *Table { return NewTable(100, func(Traits) Treatment { return DefaultTreatment() }) }

func mention(r *Roster[Key], key Key, expected bool) *Object {
	o := r.table.Find(key)
	if o == nil {
		o, _ = r.Enter(key, key, Traits{}, expected)
	}
	stamp := new(Stamp)
	if r.table.Advance(stamp, false); r.Heard(o, stamp) {
		r.table.Update(o, &State{Stamp: stamp})
	}
	return o
}

func TestChangingOneObjectsTreatmentAffectsNoOther(t *testing.T) {
	r := NewRoster[Key](emptyTable(), Lifetime{}, nil)
	changed, other := mention(r, 1, false), mention(r, 2, false)
	changed.Treatment.DistanceFiltered = false
	if *other.Treatment != DefaultTreatment() || *mention(r, 3, false).Treatment != DefaultTreatment() {
		t.Error("the rule's treatment has changed")
	}
}

func TestSilenceSparesWhatIsRepeatedOrOwed(t *testing.T) {
	r := NewRoster[Key](emptyTable(), Lifetime{Withdraw: time.Second}, nil)
	mention(r, 1, false)
	mention(r, 2, false).Owed = true
	for elapsed := time.Duration(0); elapsed < 3*time.Second; elapsed += 100 * time.Millisecond {
		r.Age(time.Unix(0, 0).Add(elapsed))
		if mention(r, 3, false); elapsed < time.Second && r.table.Len() != 3 {
			t.Fatalf("an object was forgotten after %v", elapsed)
		}
	}
	if r.table.Find(1) != nil || r.table.Len() != 2 || r.Len() != 2 {
		t.Errorf("%d objects are left, want the owed and the repeated one", r.table.Len())
	}
}

func TestDepartedIDsLeaveByAgeAndByNumber(t *testing.T) {
	r := NewRoster[Key](emptyTable(), Lifetime{Stragglers: 3 * time.Second}, nil)
	for second, key := range []Key{1, 2, 1} {
		r.Age(time.Unix(int64(second), 0))
		r.Despawn(key)
	}
	if r.Age(time.Unix(4, 0)); mention(r, 1, false) != nil || mention(r, 2, false) == nil || r.table.Counters[Stale] != 1 {
		t.Error("an id is not refused for 3 s from its last despawn")
	}
	for key := range Key(2 * mostDeparted) {
		r.Despawn(key)
	}
	if r.Len() != mostDeparted {
		t.Errorf("%d ids are kept", r.Len())
	}
}

func TestSpawnsAreBounded(t *testing.T) {
	r := NewRoster[Key](emptyTable(), Lifetime{}, nil)
	for key := range Key(2 * mostLives) {
		if r.Spawn(key) != nil {
			return
		}
	}
	t.Error("every spawn was remembered")
}

func TestWhatWaitsForAnAbsorbedMessageWaitsForThoseBefore(t *testing.T) {
	table := emptyTable()
	o := mention(NewRoster[Key](table, Lifetime{}, nil), 1, false)
	table.Decoding(1)
	table.Forwarded(0)
	table.Decoding(2)
	table.Release(o)
	table.Absorb()
	if table.Absorb(); table.Sendable(o) {
		t.Error("it did not wait")
	}
	if table.Delivered(1); !table.Sendable(o) {
		t.Error("it waits for a message that was never forwarded")
	}
}

func TestAMessageArrivesAfterItsChannelsOthersAndNoLater(t *testing.T) {
	table, arrived := emptyTable(), ""
	for i, channel := range []uint8{0, 1, 0, 1, 1} {
		table.Decoding(uint64(i + 1))
		table.AfterDelivery(func() { arrived += string(rune('1' + i)) })
		table.Forwarded(channel)
	}
	for _, message := range []uint64{4, 3, 2, 2, 9} {
		table.DeliveredOne(message)
	}
	if arrived != "24" {
		t.Errorf("%s arrived, want 24", arrived)
	}
	if table.Delivered(1); arrived != "2413" {
		t.Errorf("%s arrived, want 2413", arrived)
	}
	if table.Delivered(5); arrived != "24135" || len(table.deliveries.pending)+len(table.deliveries.forwarded) != 0 {
		t.Errorf("%s arrived, and %+v is left", arrived, table.deliveries)
	}
}
