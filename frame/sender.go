package frame

import (
	"math"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// Sender is the world.Output that turns a player's table into frames.
type Sender struct {
	shared
	table  *world.Table
	writer *codec.Writer
	ledger
	composites map[string][]uint8

	entries map[world.Key]*entry
	notes   world.Notes[*entry]
	all     []*entry
	swept   int
	added   int      // entries, since the last sweep
	moving  []*entry // those that the receiver may be extrapolating, or must forget

	led        *world.Stamp // the newest round whose lead has gone
	closed     *world.Stamp
	closeDue   bool
	round      *world.Stamp
	roundStart uint64 // its first frame

	room   world.Room
	stamp  *world.Stamp // of the open frame, or nil while it is empty
	hasOwn bool
	chosen codec.Target
	trial  Track
	data   []byte
}

// entry is what the sender knows of the receiver's copy of one object.
type entry struct {
	key    world.Key
	object *world.Object // nil once it has left the table
	index  int           // in Sender.all

	base        codec.State
	hasBase     bool
	sent, based uint32 // updates so far, and up to the baseline
	newest      uint64 // the frame with the last update
	forgotAt    uint64 // the frame with the last Forget

	shown     picture // if the last update arrives
	fallback  picture // if it does not
	known     bool    // the client's copy is not void
	verbatim  bool
	unacked   bool
	lost      bool
	version   uint32
	opaque    uint32
	scale     [3]int32
	listed    bool // it is in Sender.moving
	frozen    bool
	frozenAt  *world.Stamp // the round of the last notice
	checkedAt *world.Stamp
	holds     bool // the reconstruction is within tolerance at checkedAt

	rule       string
	candidates []uint8
}

// NewSender returns a sender for the objects of a table.
func NewSender(s Settings, table *world.Table) (*Sender, error) {
	d, err := s.derive()
	if err != nil {
		return nil, err
	}
	return &Sender{
		shared: d, table: table, writer: codec.NewWriter(d.params), ledger: ledger{next: 1, oldest: 1},
		composites: map[string][]uint8{}, entries: map[world.Key]*entry{},
	}, nil
}

// entryOf returns an object's entry. Baselines outlive a void copy, since the receiver still has them.
func (s *Sender) entryOf(o *world.Object) *entry {
	note := s.notes.For(o)
	if *note == nil {
		e := s.entries[o.Key]
		if e == nil {
			e = &entry{key: o.Key, index: len(s.all)}
			s.entries[o.Key], s.all, s.added = e, append(s.all, e), s.added+1
		}
		e.object, e.known, *note = o, false, e
	}
	return *note
}

// View implements world.Receiver.
func (s *Sender) View(o *world.Object) world.View {
	e, stamp := s.entryOf(o), s.table.StampFor(o)
	view := world.View{
		Missing: !e.known || e.lost || e.opaque != o.OpaqueVersion || o.State.Has&world.HasScale != 0 && e.scale != codec.QuantizeScale(o.State.Scale),
		Behind:  e.version != o.Version,
		Settled: e.shown.strategy == codec.Rest,
		Barred:  stamp == nil,
	}
	switch {
	case !e.known || view.Barred || view.Settled && !view.Behind:
	case stamp.Tick == e.shown.tick && !view.Behind:
		view.Barred, view.Coasting = !e.lost && e.shown.moving(), e.shown.moving()
	case e.verbatim:
		s.viewVerbatim(o, e, stamp, &view)
	case e.frozen && e.shown.moving():
		view.Missing, view.Deviation = true, o.Former.Deviation(o.State.Pose)
	default:
		s.viewReconstruction(o, e, stamp, &view)
	}
	return view
}

func (s *Sender) viewVerbatim(o *world.Object, e *entry, stamp *world.Stamp, view *world.View) {
	pose := e.shown.track.Last.Pose
	if o.Role == world.Simulated { // the client moves it on by itself
		pose = linear{}.Pose(&e.shown.track, s.seconds(e.shown.tick, stamp.Tick))
	}
	if view.Behind {
		view.Deviation = pose.Deviation(o.State.Pose)
		view.Missing = view.Missing || o.State.Has&world.HasPose == 0
	}
}

func (s *Sender) viewReconstruction(o *world.Object, e *entry, stamp *world.Stamp, view *world.View) {
	view.Deviation = s.poseAt(&e.shown, stamp.Tick).Deviation(o.State.Pose)
	e.checkedAt, e.holds = stamp, view.Deviation.Within(s.Tolerance)
	if view.Coasting = e.shown.moving(); view.Coasting {
		view.Due = stamp.Tick-e.shown.tick >= s.ticks(o.Treatment.MaxGap)
	}
	// On a lossy link, an update that mattered is worth repeating before its loss could be known.
	if e.unacked && s.loss > 0 {
		ifLost := s.poseAt(&e.fallback, stamp.Tick).Position.Distance(o.State.Position)
		view.Deviation.Position += s.loss * ifLost * caution
	}
}

// caution weighs the error that a loss would cause against one that is certain.
const caution = 0.25

// LeadDue implements world.Packer.
func (s *Sender) LeadDue() bool {
	newest := s.table.Newest()
	if newest == nil || !s.table.Open() {
		return false
	}
	if s.led != newest || s.closeDue && s.round == newest || s.pollDue {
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
func (s *Sender) Open(room world.Room) { s.room, s.stamp, s.hasOwn = room, nil, false }

func (s *Sender) start(stamp *world.Stamp) {
	s.stamp = stamp
	s.writer.Start(s.open(stamp))
}

// Lead implements world.Packer. Other updates may share its frame.
func (s *Sender) Lead(own bool) bool {
	s.led, s.pollDue = s.table.Newest(), false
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
	target, base := s.target(u, e, tick), s.baseline(e)
	record := s.reserve()
	if !s.writer.Add(e.key, tick, base, &record.state, target, room) {
		return false
	}
	e.sent++
	s.keep(e, 0)
	if base != nil && base.Verbatim != target.Verbatim {
		base = nil
	}
	e.fallback, e.shown = e.shown, s.pictureOf(&record.state, base)
	if !e.known {
		e.fallback = e.shown
	}
	e.known, e.verbatim, e.unacked, e.lost, e.frozen = true, target.Verbatim, true, false, false
	e.newest, e.version, e.opaque, e.scale = s.next, o.Version, o.OpaqueVersion, codec.QuantizeScale(o.State.Scale)
	if e.shown.moving() {
		s.list(e)
	}
	return true
}

// baseline returns the state that the receiver is sure to use for an object, or nil.
func (s *Sender) baseline(e *entry) *codec.State {
	if !e.hasBase || e.sent-e.based >= codec.MostUnacked || s.reference() == 0 {
		return nil
	}
	return &e.base
}

// Seal implements world.Packer.
func (s *Sender) Seal(into []world.Message) []world.Message {
	if s.stamp == nil || s.stamp != s.led && s.writer.Len() == 0 {
		return into
	}
	closing := 0
	if s.stamp == s.table.Newest() {
		if s.round != s.stamp {
			s.round, s.roundStart = s.stamp, s.next
		}
		if s.closeDue && s.closeRound() {
			s.closed, s.closeDue, closing = s.stamp, false, int(s.next-s.roundStart)+1
		}
	}
	s.data = s.writer.Finish(s.data[:0], uint16(s.next), closing)
	if len(s.data) > s.room.Bytes {
		s.table.Counters[world.Oversize]++
	}
	s.stamp = nil
	s.seal()
	return append(into, world.Message{Data: s.data, Channel: Channel, Delivery: world.Unsequenced, StaysUnreliable: true})
}
