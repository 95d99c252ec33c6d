package world

import (
	"cmp"
	"time"
)

const (
	sweepInterval = 100 * time.Millisecond
	// fresh is how long a mention vouches for a fragile object: time enough to gather its round and plan it.
	fresh = 15 * time.Millisecond
	// routine is how many rounds in a row must bring a doubt before one means little.
	routine = 12
)

// presence is what the host's mentions say of whether an object is still there.
type presence struct {
	heardAt time.Duration
	gap     time.Duration // between the last two mentions
	doubts  uint32        // the table's, at the last mention

	fragile  bool
	outlived uint8 // doubts in a row, one between each two mentions
	silent   bool
	parting  bool
	disowned bool // it was Owned until it parted
}

// doubts counts the messages that may have destroyed fragile objects.
type doubts struct {
	count     uint32
	recheck   bool
	recheckAt time.Duration
}

// Standing says which of an object's updates are safe to send.
type Standing uint8

// The standings.
const (
	Present  Standing = iota
	Doubtful          // it may be gone: a state that the client lacks goes once, and nothing is repeated
	Lapsed            // it is taken to be gone until the host mentions it again
)

// Parting reports whether the host has stopped mentioning an object. No other state may come, so the radius must not withhold this one.
func (o *Object) Parting() bool { return o.parting }

// Keeps reports whether an object's state will stay for some time, even if the host never mentions it again.
func (t *Table) Keeps(o *Object, d time.Duration) bool {
	return t.withdraw == 0 || t.now-o.heardAt+d <= t.withdraw
}

// Standing tells how sure it is that the client still has an object. Only a fragile one is ever in doubt.
func (t *Table) Standing(o *Object) Standing {
	if !o.fragile {
		return Present
	}
	silence, doubted := t.now-o.heardAt, o.doubts != t.doubts.count
	// Where such messages come in every round, an object that the rate holds back would never go. Only a missed mention counts then.
	switch {
	case doubted && (o.outlived < routine || silence > max(fresh, o.gap*3/2)):
		return Lapsed
	case silence > fresh:
		return Doubtful
	}
	return Present
}

func (t *Table) setTime(now time.Duration) {
	if t.now = now; t.doubts.recheck && now > t.doubts.recheckAt {
		t.doubts.recheck = false
		t.revision++
	}
}

// Fragile marks an object that can end without a despawn, and whose client then takes each further
// state for an error. It needs a host that repeats every state, since the relay repeats one only when the host does.
func (r *Roster[ID]) Fragile(o *Object) {
	o.fragile, o.doubts, o.outlived = true, r.table.doubts.count, routine // until a round without a doubt
}

// Doubt follows a message with which the client may destroy fragile objects, such as a call that frees the level.
func (r *Roster[ID]) Doubt() {
	t := r.table
	t.doubts = doubts{count: t.doubts.count + 1, recheck: true, recheckAt: t.now + fresh}
	t.revision++
}

// Heard notes that the host has sent a state of some moment for an object, and reports whether to take it. It counts
// as stale a state for a nil object, which is what Enter returns after a despawn, and one from an earlier use of the id.
func (r *Roster[ID]) Heard(o *Object, stamp *Stamp) bool {
	t := r.table
	if o == nil || stamp.round == 0 && r.bySlot[o.slot].endedAfter(stamp) {
		t.Counters[Stale]++
		return false
	}
	if o.disowned {
		t.SetRole(o, Owned)
	}
	if t.now != o.heardAt {
		o.gap, o.outlived = t.now-o.heardAt, min(o.outlived+1, routine)
		if o.doubts == t.doubts.count {
			o.outlived = 0
		}
	}
	o.heardAt, o.doubts, o.silent, o.parting, o.disowned = t.now, t.doubts.count, false, false, false
	return true
}

func (l *life[ID]) endedAfter(stamp *Stamp) bool {
	return l.ended != nil && int32(stamp.Tick-l.ended.Tick) <= 0
}

// sweep takes each object that the host has stopped mentioning one stage further, so that a plan comes between two stages.
func (r *Roster[ID]) sweep() {
	t, limits := r.table, &r.lifetime
	if limits.Withdraw == 0 || t.now-r.sweptAt < min(sweepInterval, limits.Withdraw/2) {
		return
	}
	r.sweptAt = t.now
	for slot, l := range r.bySlot {
		if l == nil || l.phase == awaited {
			continue
		}
		o := t.slots[slot]
		silence := t.now - o.heardAt
		switch {
		case !t.Sendable(o):
		case !o.silent:
			if silence >= min(max(cmp.Or(limits.Part, limits.Withdraw), 2*o.gap), limits.Withdraw) {
				r.part(o)
			}
		case silence >= limits.Withdraw && !o.Owed:
			t.Withdraw(o)
		}
		switch {
		case o.State.Stamp != nil || silence < max(limits.Forget, limits.Withdraw):
		case l.phase != spawned:
			r.Remove(o)
		case limits.NoDespawns && o.Role != Owned && !o.disowned:
			r.Forget(l.id)
		}
	}
}

func (r *Roster[ID]) part(o *Object) {
	if o.silent = true; r.lifetime.Part == 0 {
		return
	}
	o.parting = true
	if o.Role == Owned && !o.fragile { // an own state goes once, with its round, and only the policy repeats
		o.disowned = true
		r.table.SetRole(o, Watched)
	}
	r.table.Rouse(o)
}
