package frame

import (
	"math"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// framingAllowance is a generous guess at what a frame takes beyond its records.
const framingAllowance = 64

// Sender is the world.Output that turns a player's table into frames.
type Sender struct {
	shared
	table  *world.Table
	writer *codec.Writer
	ledger
	composites map[string][]uint8
	rule       string  // the last that was looked up there
	composed   []uint8 // and what it gave

	entries map[world.Key]*entry
	notes   world.Notes[*entry]
	all     []*entry
	swept   int
	added   int      // entries, since the last sweep
	moving  []*entry // those that the receiver may be extrapolating, or must forget

	led        *world.Stamp // the newest round whose lead has gone
	before     *world.Stamp // the one before that
	closed     *world.Stamp
	judged     *world.Stamp // the newest round that could have been left unclosed
	unclosed   int          // rounds in a row, up to that one
	ended      *world.Stamp // the newest round that has had all its updates
	round      *world.Stamp
	roundStart uint64 // its first frame
	highest    uint32 // the furthest tick that the receiver has been sent

	room   world.Room
	stamp  *world.Stamp // of the open frame, or nil while it is empty
	leads  bool
	hasOwn bool
	chosen codec.Target
	base   codec.State // of the update being written, if that had to be built
	trial  Track
	data   []byte

	prefetched uint32 // keeps the compiler from dropping the reads
}

// NewSender returns a sender for the objects of a table.
func NewSender(s Settings, table *world.Table) (*Sender, error) {
	d, err := s.derive()
	if err != nil {
		return nil, err
	}
	return &Sender{
		shared: d, table: table, writer: codec.NewWriter(d.params), ledger: ledger{next: 1, oldest: 1, loss: firstLoss},
		composites: map[string][]uint8{}, entries: map[world.Key]*entry{},
	}, nil
}

// LeadDue implements world.Packer.
func (s *Sender) LeadDue() bool {
	newest := s.table.Newest()
	if newest == nil || !s.table.Open() {
		return false
	}
	if s.led != newest || s.closeDue() && s.round == newest || s.pollDue {
		return true
	}
	for o := range s.table.CurrentOwn() {
		if e := s.entryOf(o); e.checkedAt != newest {
			return true
		}
	}
	return false
}

// Open implements world.Packer.
func (s *Sender) Open(room world.Room) { s.room, s.stamp, s.leads, s.hasOwn = room, nil, false, false }

func (s *Sender) start(stamp *world.Stamp) {
	if s.stamp = stamp; stamp == s.table.Newest() && (s.next == 1 || !s.retracing()) {
		s.highest = stamp.Tick
	}
	s.writer.Start(s.open(stamp))
}

// retracing reports whether the host has gone back over ticks that the receiver has just shown.
// The receiver reconstructs nothing at those.
func (s *Sender) retracing() bool {
	behind := s.highest - s.table.Newest().Tick
	return behind > 0 && behind <= s.horizon
}

// Lead implements world.Packer. Other updates may share its frame.
func (s *Sender) Lead(own bool) bool {
	if s.led != s.table.Newest() {
		s.before = s.led
	}
	s.led, s.leads, s.pollDue = s.table.Newest(), true, false
	s.start(s.led)
	due := false
	for o := range s.table.CurrentOwn() {
		if e := s.entryOf(o); e.checkedAt != s.led {
			if e.checkedAt, due = s.led, true; !own {
				s.table.Counters[world.Superseded]++
			}
		}
	}
	if due && own {
		s.addOwn()
	}
	return true
}

func (s *Sender) addOwn() {
	s.hasOwn = true
	for o := range s.table.CurrentOwn() {
		s.write(world.Update{Object: o}, math.MaxInt32)
	}
}

func (s *Sender) ownBytes() (total int) {
	for o := range s.table.CurrentOwn() {
		total += len(o.State.Record)
	}
	return total
}

// Add implements world.Packer.
func (s *Sender) Add(u world.Update) world.Fit {
	stamp := s.table.StampFor(u.Object)
	if s.stamp == nil {
		s.start(stamp)
	}
	room, first := s.room.Bytes, s.writer.Len() == 0
	if first && s.room.Whole {
		room = math.MaxInt32 // it would fit no other frame either
	}
	if stamp != s.stamp {
		return world.Later
	}
	// A client that replays its physics needs its own state of the same tick, whatever else is lost.
	if u.Object.Role == world.Simulated && !s.hasOwn {
		if !first {
			return world.Later
		}
		if !s.room.Whole && s.ownBytes()+len(u.Object.State.Record)+framingAllowance > room {
			return world.Full // the own state could not be taken back
		}
		s.addOwn()
	}
	if !s.write(u, room) {
		return world.Full
	}
	return world.Added
}

func (s *Sender) write(u world.Update, room int) bool {
	o := u.Object
	e, tick := s.entryOf(o), s.stamp.Tick
	target, base, state := s.target(u, e, tick, false), s.baseline(e), codec.NewState()
	keepsData := s.omit(u, e, tick, target)
	outcome := s.writer.Add(e.key, tick, base, state, target, room)
	if outcome == codec.Astray {
		target = s.target(u, e, tick, true)
		outcome = s.writer.Add(e.key, tick, base, state, target, room)
	}
	if outcome != codec.Added {
		state.Free()
		return false
	}
	newest := s.table.Newest()
	e.restated = e.sent > 0 && !target.Verbatim && target.Strategy == codec.Rest && (s.stamp != newest || s.closed == newest || e.sentTick == tick)
	e.sent, e.sentTick, e.sentStamp, e.restatedAt = e.sent+1, tick, s.stamp, newest.Tick
	var p picture
	switch {
	case target.Verbatim: // the codec knows only what the record holds as floats
		p.track.Last, p.tick, p.strategy = Sample(target.Motion), tick, target.Strategy
	case base != nil && base.Verbatim:
		s.depict(&p, state, nil)
	default:
		s.depict(&p, state, base)
	}
	e.show(&p)
	s.keep(record{entry: e, state: codec.Keep(state)})
	e.known, e.verbatim, e.unacked, e.lost, e.frozen, e.frozenAt = true, target.Verbatim, true, false, false, nil
	if e.newest = s.next; u.Omit == [world.Properties]bool{} {
		e.version = o.Version
	}
	if !keepsData {
		e.opaque, e.has, e.scale = o.OpaqueVersion, o.State.Has&^world.HasVelocity, scaleOf(&o.State)
	}
	if e.shown.moving() || e.restated {
		s.list(e)
	}
	return true
}

// baseline returns the state that the receiver is sure to use for an object, or nil.
func (s *Sender) baseline(e *entry) *codec.State {
	if !e.hasBase || e.sent-e.based >= codec.MostUnacked || s.reference() == 0 {
		return nil
	}
	return e.base.State(&s.base)
}

// Seal implements world.Packer.
func (s *Sender) Seal(into []world.Message) []world.Message {
	if s.stamp == nil || !s.leads && s.writer.Len() == 0 {
		return into
	}
	closing := 0
	if s.stamp == s.table.Newest() {
		if s.round != s.stamp {
			s.round, s.roundStart = s.stamp, s.next
		}
		if s.closeDue() && !s.staysUnclosed() && s.closeRound() {
			s.closed, closing = s.stamp, int(s.next-s.roundStart)+1
		}
	}
	s.data = s.writer.Finish(s.data[:0], uint16(s.next), closing)
	if len(s.data) > s.room.Bytes+s.room.Spare {
		s.table.Counters[world.Oversize]++
	}
	s.stamp = nil
	s.seal()
	return append(into, world.Message{Data: s.data, Channel: Channel, Delivery: world.Unsequenced, StaysUnreliable: true})
}
