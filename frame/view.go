package frame

import (
	"math"

	"snaprelay/frame/internal/codec"
	"snaprelay/world"
)

// entry is what the sender knows of the receiver's copy of one object.
type entry struct {
	key    world.Key
	object *world.Object // nil once it has left the table

	base        codec.Kept
	sent, based uint32 // updates so far, and up to the baseline
	newest      uint64 // the frame with the last update
	voidAt      uint64 // no frame up to this one gives a baseline
	sentStamp   *world.Stamp
	sentTick    uint32
	index       int32 // in Sender.all

	shown     shown    // if the last update arrives
	fallback  *picture // if it does not; nil once that is known, and for a first update
	checkedAt *world.Stamp
	frozenAt  *world.Stamp // the round of the last notice
	stoppedAt uint32       // the tick of the first
	version   uint32
	opaque    uint32
	scale     [3]int32

	toleratedAt *world.Stamp // the newest round in which its correction could wait for room

	// restated says that its resting state may have reached the receiver after another for
	// that tick. The receiver then repeats it in the first round to close after restatedAt.
	restatedAt uint32
	restated   bool

	has       world.Fields
	forgets   uint8 // notices since it left the table
	hasBase   bool
	known     bool // the client's copy is not void
	verbatim  bool
	unacked   bool
	undecided bool // the fate of its last update is not known
	lost      bool
	listed    bool // it is in Sender.moving
	frozen    bool
	holds     bool // the reconstruction is within tolerance at checkedAt
}

// entryOf returns an object's entry. A void copy starts with no baseline, which tells the receiver that it has no past.
func (s *Sender) entryOf(o *world.Object) *entry {
	note := s.notes.For(o)
	if *note == nil {
		e := s.entries[o.Key]
		if e == nil {
			e = &entry{key: o.Key, index: int32(len(s.all))}
			s.entries[o.Key], s.all, s.added = e, append(s.all, e), s.added+1
		}
		e.object, e.known, e.checkedAt, *note = o, false, nil, e
		e.hasBase, e.voidAt, e.forgets = false, s.next-1, 0
	}
	return *note
}

// outdated reports whether the receiver lacks something that no strategy can supply.
func (e *entry) outdated(o *world.Object) bool {
	return e.lost || e.frozen || e.lacksData(o)
}

// lacksData reports whether that is more than the object's motion.
func (e *entry) lacksData(o *world.Object) bool {
	return !e.known || e.opaque != o.OpaqueVersion || e.has != o.State.Has&^world.HasVelocity || e.scale != scaleOf(&o.State)
}

// Prefetch may precede the View of some objects. The processor then waits for all their cache misses at once.
func (s *Sender) Prefetch(objects []*world.Object) {
	var read uint32
	for _, o := range objects {
		if e := *s.notes.For(o); e != nil {
			read += uint32(e.key) + e.sent + e.shown.tick + e.version
		}
	}
	for _, o := range objects {
		if e := *s.notes.For(o); e != nil && e.shown.whole != nil {
			read += e.shown.whole.tick + math.Float32bits(e.shown.whole.track.Last.Position[0]) + e.base.Prefetch()
		}
	}
	s.prefetched = read
}

// View implements world.Receiver.
func (s *Sender) View(o *world.Object) world.View {
	e, stamp := s.entryOf(o), s.table.StampFor(o)
	view := world.View{
		Missing: e.outdated(o),
		Behind:  e.version != o.Version,
		Settled: e.shown.strategy == codec.Rest,
		Barred:  stamp == nil,

		Divisible: e.divisible(),
	}
	switch {
	case o.State.Has&world.HasPose == 0 && stamp == e.sentStamp && !view.Missing && !view.Behind:
		// A record with no pose, such as a whole snapshot, has nothing to settle, and its loss would be reported.
		view.Barred = true
	case !e.known || view.Barred || view.Settled && !view.Behind:
	case stamp.Tick == e.shown.tick && !view.Behind:
		view.Barred, view.Coasting = !e.lost && e.shown.moving(), e.shown.moving()
	case e.verbatim:
		s.viewVerbatim(o, e, stamp, &view)
	case e.frozen:
		view.Deviation = s.shownPose(e, s.shownAt(e, stamp.Tick)).Deviation(o.State.Pose)
	default:
		s.viewReconstruction(o, e, stamp, &view)
	}
	return view
}

func (s *Sender) viewVerbatim(o *world.Object, e *entry, stamp *world.Stamp, view *world.View) {
	pose := e.shown.pose
	if o.Role == world.Simulated && e.shown.whole != nil { // the client moves it on by itself
		pose = linear{}.Pose(&e.shown.whole.track, s.seconds(e.shown.tick, stamp.Tick))
	}
	if view.Behind {
		view.Deviation = pose.Deviation(o.State.Pose)
		view.Missing = view.Missing || o.State.Has&world.HasPose == 0
	}
}

func (s *Sender) viewReconstruction(o *world.Object, e *entry, stamp *world.Stamp, view *world.View) {
	view.Deviation = s.shownPose(e, s.shownAt(e, stamp.Tick)).Deviation(o.State.Pose)
	e.checkedAt, e.holds = stamp, view.Deviation.Within(s.Tolerance)
	if view.Coasting = e.shown.moving(); view.Coasting {
		view.Due = stamp.Tick-e.shown.tick >= s.ticks(o.Treatment.MaxGap)
	}
	// On a lossy link, an update that mattered is worth repeating before its loss could be known.
	if e.unacked && s.loss > 0 {
		ifLost := view.Deviation.Position
		if e.fallback != nil {
			ifLost = s.poseAt(e.fallback, stamp.Tick).Position.Distance(o.State.Position)
		}
		view.Deviation.Position += s.loss * ifLost * caution
	}
}

// caution weighs the error that a loss would cause against one that is certain.
const caution = 0.75
