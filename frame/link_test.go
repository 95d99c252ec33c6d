package frame

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"
	"time"

	"snaprelay/policy"
	"snaprelay/world"
)

const (
	tickRate = 60
	interval = 3
)

var (
	fine    = world.Deviation{Position: 0.001, Rotation: 0.5 * math.Pi / 180}
	gravity = world.Vec3{0, -9.81, 0}
)

func settingsFor(tolerance world.Deviation, custom ...Custom) Settings {
	gap := world.DefaultTreatment().MaxGap
	return Settings{Tolerance: tolerance, TickRate: tickRate, Gravity: gravity, LongestGap: gap, Inactivity: InactivityFor(gap), Custom: custom}
}

// link joins a table to a receiver through the default policy and a sender.
type link struct {
	testing.TB
	table     *world.Table
	scheduler *policy.Scheduler
	sender    *Sender
	receiver  *Receiver
	treatment world.Treatment
	now       time.Time
	tick      uint32
	room      world.Room
	// carry takes each frame. Unless it is replaced, it delivers the frame and acknowledges it at once.
	carry   func(frame []byte)
	updates int
	seen    []world.Sighting // in this round
}

func newLink(t testing.TB, s Settings) *link {
	l := &link{TB: t, treatment: world.DefaultTreatment(), now: time.Unix(0, 0), room: world.Room{Bytes: 1100, Whole: true}}
	l.tick = math.MaxUint32 - 40 // every test crosses the wrap
	l.table = world.NewTable(1<<16, func(world.Traits) world.Treatment { return l.treatment })
	var err error
	if l.sender, err = NewSender(s, l.table); err != nil {
		t.Fatal(err)
	}
	if l.receiver, err = NewReceiver(s); err != nil {
		t.Fatal(err)
	}
	p := policy.Defaults()
	p.Tolerance = s.Tolerance
	l.scheduler = policy.NewScheduler(l.now, p, policy.Scale{UnitsPerMetre: 1, TickRate: tickRate}, l.table, l.sender)
	l.carry = l.deliver
	return l
}

func (l *link) deliver(frame []byte) {
	_, seen, err := l.receiver.Receive(frame)
	if err != nil {
		l.Fatal(err)
	}
	for _, s := range seen {
		stamp := *s.State.Stamp
		s.State.Stamp, s.State.Record, s.State.Opaque = &stamp, bytes.Clone(s.State.Record), bytes.Clone(s.State.Opaque)
		l.seen = append(l.seen, s)
	}
	l.sender.Acknowledge(l.receiver.AppendAck(nil))
}

// advance starts a round.
func (l *link) advance(complete bool) {
	l.tick, l.now, l.seen = l.tick+interval, l.now.Add(interval*time.Second/tickRate), nil
	l.table.Advance(&world.Stamp{Tick: l.tick, HasTick: true, Header: headerAt(l.tick)}, complete)
}

func headerAt(tick uint32) []byte { return binary.LittleEndian.AppendUint32([]byte{interval}, tick-7) }

func (l *link) object(key world.Key) *world.Object {
	o := l.table.Find(key)
	if o == nil {
		var err error
		if o, err = l.table.Add(key, world.Traits{}); err != nil {
			l.Fatal(err)
		}
	}
	return o
}

// put gives an object a state in the newest round, with a record that holds all of it.
func (l *link) put(key world.Key, state world.State) {
	state.Stamp, state.Record = l.table.Newest(), []byte{byte(state.Has)}
	for _, field := range [][]float32{state.Position[:], state.Rotation[:], state.Velocity[:], state.Spin[:], state.Scale[:]} {
		for _, f := range field {
			state.Record = binary.LittleEndian.AppendUint32(state.Record, math.Float32bits(f))
		}
	}
	state.Record = append(state.Record, state.Opaque...)
	l.table.Update(l.object(key), &state)
}

func posed(position world.Vec3) world.State {
	return world.State{Pose: world.Pose{Position: position, Rotation: world.Identity}, Has: world.HasPose}
}

// flush sends at most so many frames of updates, and closes the round.
func (l *link) flush(frames int) {
	l.sendUpdates(frames)
	l.sender.EndRound()
	l.sendLeads()
}

func (l *link) sendUpdates(frames int) {
	l.sender.Poll(l.now)
	plan := l.scheduler.Plan(l.now)
	l.sender.Tolerate(plan)
	for ; frames > 0 && len(plan) > 0; frames-- {
		if l.sender.Open(l.room); l.sender.LeadDue() {
			l.sender.Lead(true)
		}
		if plan = l.pack(plan); len(plan) == 0 {
			l.sender.EndRound()
		}
		l.seal()
	}
	l.sendLeads()
}

func (l *link) pack(plan []world.Update) (rest []world.Update) {
	for i, u := range plan {
		switch l.sender.Add(u) {
		case world.Added:
			l.scheduler.Sent(l.now, u)
			l.updates++
		case world.Later:
			rest = append(rest, u)
		case world.Full:
			return append(rest, plan[i:]...)
		}
	}
	return rest
}

func (l *link) sendLeads() {
	for leads := 0; l.sender.LeadDue(); leads++ {
		if leads > len(l.sender.entries)+2 {
			l.Fatal("the lead is due for ever")
		}
		l.sender.Open(l.room)
		l.sender.Lead(true)
		l.seal()
	}
}

func (l *link) seal() {
	for _, m := range l.sender.Seal(nil) {
		l.carry(bytes.Clone(m.Data))
	}
}

const plenty = 1 << 20

// round sends a complete round in which objects 1 and up have the given states.
func (l *link) round(states ...world.State) {
	l.advance(true)
	for i, state := range states {
		l.put(world.Key(i+1), state)
	}
	l.flush(plenty)
}

// withhold runs f, and returns the frames that it would have carried.
func (l *link) withhold(f func()) (frames [][]byte) {
	carry := l.carry
	l.carry = func(frame []byte) { frames = append(frames, frame) }
	f()
	l.carry = carry
	return frames
}

func (l *link) last(key world.Key) (found *world.Sighting) {
	for i := range l.seen {
		if l.seen[i].Key == key {
			found = &l.seen[i]
		}
	}
	return found
}
