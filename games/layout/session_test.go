package layout_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/layout"
	"snaprelay/world"
)

var le = binary.LittleEndian

// The messages of conf/layout-cgame.yaml.

func snapshot(tick uint32, ids ...uint32) []byte {
	data := le.AppendUint32(le.AppendUint32(le.AppendUint16([]byte{5, 0}, uint16(len(ids))), tick), 77)
	for _, id := range ids {
		data, _ = binary.Append(le.AppendUint32(data, id), le, [8]float32{float32(tick % 1000), 2, 3, 0, 0, 0, 1})
	}
	return data
}

func spawn(id uint32, owner byte) []byte {
	return append(le.AppendUint32([]byte{2, 0, owner, 0}, id), "crate\x00junk.."...)
}

func despawn(id uint32) []byte { return le.AppendUint32([]byte{3, 0, 0, 0}, id) }

func (p *player) expect(want ...[]byte) {
	p.t.Helper()
	if got := p.everything(); !slices.EqualFunc(got, want, func(m world.Message, w []byte) bool { return bytes.Equal(m.Data, w) }) {
		p.t.Fatalf("sent %v, want %v", got, want)
	}
}

func TestAMismatchNamesFieldAndOffsetAndChangesNothing(t *testing.T) {
	cgame, cube2, mix := example(t, "cgame"), example(t, "cube2"), parse(t, mixed)
	for _, c := range []struct {
		layout  layout.Settings
		channel uint8
		data    []byte
		want    string
	}{
		{cgame, 1, snapshot(1, 1, 2)[:70], "snapshot.record[1].rotation at byte 64: the message ends at byte 70, before the field does"},
		{cgame, 1, snapshot(1, 1, 2)[:48], "snapshot.header.count at byte 2: is 2, but the message holds 1 records"},
		{cgame, 1, append(snapshot(1, 1), 0, 0), "snapshot.header.count at byte 2: is 1, but 2 bytes follow that many records, from byte 48"},
		{cgame, 1, snapshot(1)[:6], "snapshot.header.tick at byte 4: the message ends at byte 6, before the field does"},
		{cgame, 0, spawn(1, 1)[:10], "spawn.prefab at byte 8: the message ends at byte 10, before the field does"},
		{cube2, 0, slices.Concat(standing, unhex("1d 00 07")), "snapshot.record[1].type at byte 16: expected 4, found 29"},
		{cube2, 0, unhex("04 ffffffffffffffffffffff"), "snapshot.record[0].client at byte 1: the number is longer than 64 bits"},
		{mix, 0, unhex("01 0102 01 0000000000000001 82 00 6162"), "snapshot.record[0].label at byte 14: the message ends at byte 16, before the field does"},
		{parse(t, "\nsnapshot: {channel: 0, record: [{name: id, type: u8, role: id}]}"), 0, make([]byte, 1<<17),
			"snapshot.record[65536] at byte 65536: a snapshot may have at most 65536 records"},
	} {
		p, m := join(t, c.layout), world.Message{Data: c.data, Channel: c.channel}
		verdict, err := p.Decode(p.now, &m)
		if _, ok := errors.AsType[*layout.Mismatch](err); !ok || err.Error() != c.want || verdict != games.Forward || p.table.Revision() != 0 {
			t.Errorf("got %v with the verdict %v, want %s", err, verdict, c.want)
		}
		if _, err := p.game.Check(m); err == nil || err.Error() != c.want {
			t.Errorf("Check says %v, want %s", err, c.want)
		}
	}
}

func TestStatesFollowTheirSpawnAndNeverTheirDespawn(t *testing.T) {
	p := join(t, example(t, "cgame"))
	p.state(1, snapshot(1, 7))
	p.expect()
	p.notice(spawn(7, 0))
	p.expect()
	p.deliver()
	p.expect(snapshot(1, 7))
	if prefab := p.table.Find(7).Traits.Prefab; prefab != "crate" {
		t.Errorf("the prefab is %q", prefab)
	}
	p.notice(despawn(7))
	p.state(1, snapshot(2, 7))
	p.deliver()
	p.expect()
	p.notice(spawn(7, 0))
	p.state(1, snapshot(3, 7))
	p.deliver()
	p.expect(snapshot(3, 7))
}

func TestAnObjectThatIsNeverSpawnedIsSentAfterASecond(t *testing.T) {
	p := join(t, example(t, "cgame"))
	p.state(1, snapshot(1, 7))
	p.Session.(games.Ager).Age(p.now.Add(1100 * time.Millisecond))
	p.expect(snapshot(1, 7))
}

func TestOwnershipFollowsWelcomeAndSpawn(t *testing.T) {
	p := join(t, example(t, "cgame"))
	expect := func(anchor world.Key, owned ...world.Key) {
		t.Helper()
		for o := range p.table.All() {
			if (o.Role == world.Owned) != slices.Contains(owned, o.Key) || (o == p.table.Anchor) != (o.Key == anchor) {
				t.Fatalf("object %d has the role %v; want %v owned and the anchor %d", o.Key, o.Role, owned, anchor)
			}
		}
	}
	p.notice(spawn(1, 0))
	p.notice(spawn(2, 9))
	expect(0)
	p.notice([]byte{1, 0, 9, 0})
	p.notice(spawn(3, 9))
	expect(2, 2, 3)
	p.notice(spawn(2, 4))
	expect(3, 3)

	p = join(t, parse(t, mixed))
	p.notice(unhex("000001 fe"))
	p.state(0, unhex("01 0102 02 fffffffffffffffe 80 00 0000000000000001 80 00"))
	expect(math.MaxUint64-1, math.MaxUint64-1)
}

func TestARowKeepsTheHeaderThatItCameUnder(t *testing.T) {
	s := example(t, "cgame")
	s.Spawn = nil
	p := join(t, s)
	p.state(1, snapshot(10, 1, 2))
	p.state(1, snapshot(12, 1))
	p.state(1, snapshot(11, 1, 3)) // late
	p.expect(snapshot(12, 1), snapshot(10, 2), snapshot(11, 3))
}

func TestTicksWrapAndStartAgain(t *testing.T) {
	p := join(t, parse(t, mixed))
	var got []uint32
	for _, tick := range []byte{252, 254, 0, 255, 2, 200, 202} {
		p.state(0, append([]byte{tick}, unhex("0102 00")...))
		got = append(got, p.table.Newest().Tick)
	}
	if want := []uint32{252, 254, 256, 256, 258, 278, 280}; !slices.Equal(got, want) || p.table.Newest().Period != 100*time.Millisecond {
		t.Errorf("ticks %v with the period %v, want %v and 100ms", got, p.table.Newest().Period, want)
	}
}

func TestAMessageHoldsNoMoreThanItsCountCanSay(t *testing.T) {
	p := join(t, parse(t, tiny))
	var sightings []world.Sighting
	for id := range uint16(300) {
		p.state(0, le.AppendUint16([]byte{1}, id))
		sightings = append(sightings, world.Sighting{State: p.table.Find(world.Key(id)).State})
	}
	for _, messages := range [][]world.Message{p.everything(), p.game.Rebuilder().Rebuild(nil, p.table.Newest(), sightings)} {
		if len(messages) != 2 || messages[0].Data[0] != 255 || messages[1].Data[0] != 45 {
			t.Errorf("300 records became %d messages", len(messages))
		}
	}
}

func TestWithoutOmissionTheNewestRoundGoesWhole(t *testing.T) {
	p := join(t, whole(example(t, "cgame")))
	p.state(1, snapshot(1, 1, 2))
	p.state(1, snapshot(1, 3))
	p.expect(snapshot(1, 1, 2), snapshot(1, 3))
	p.state(1, snapshot(3, 1, 2))
	p.state(1, snapshot(3, 1, 2)) // the game is paused
	p.state(1, snapshot(2, 1, 2))
	p.notice(despawn(3))
	p.expect(snapshot(3, 1, 2))
	p.notice(despawn(2))
	p.expect()
}

func TestWhatAPoseCannotStandForStaysVerbatim(t *testing.T) {
	for name, c := range map[string]struct {
		w    int16
		x    float64
		pose bool
	}{"usual": {32767, 1.5, true}, "no rotation": {0, 1.5, false}, "NaN": {32767, math.NaN(), false}, "beyond float32": {32767, 1e7 + 0.25, false}} {
		p := join(t, parse(t, precise))
		data, _ := binary.Append([]byte{1}, le, struct {
			Turn [4]int16
			At   [3]float64
		}{[4]int16{c.w}, [3]float64{c.x}})
		p.state(0, data)
		if o := p.table.Find(1); (o.State.Has == world.HasPose) != c.pose || c.pose && (o.State.Rotation != world.Identity || !bytes.Equal(p.rebuild(o, o.State.Pose), data)) {
			t.Errorf("%s: the state is %+v", name, o.State)
		}
	}
}
