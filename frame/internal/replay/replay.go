// Package replay plays a physics trace through a table, the policy and a frame
// sender, with no transport. It serves the trainer, the tests and the benchmarks.
package replay

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"snaprelay/frame"
	"snaprelay/frame/internal/codec"
	"snaprelay/policy"
	"snaprelay/world"
)

// TickRate is the number of a trace's frames in a second.
const TickRate = 60

// Body is one rigid body at one tick.
type Body struct {
	world.Pose
	Velocity world.Vec3
	Spin     world.Vec3
	Asleep   bool
}

// Trace is the motion of some bodies.
type Trace struct {
	Keys   []world.Key // by body
	Frames [][]Body    // by tick, then by body
}

// Options says how a trace is sent.
type Options struct {
	Tolerance world.Deviation
	Interval  int // ticks between rounds
	AckDelay  int // rounds
	// PoseOnly withholds velocities, as some games do.
	PoseOnly bool
	// Changed, if set, turns skipping off: it says whether a body's move is to be sent.
	Changed func(from, to world.Pose) bool
}

// Settings returns the settings that both ends of such a replay use.
func (o Options) Settings() frame.Settings {
	gap := world.DefaultTreatment().MaxGap
	return frame.Settings{Tolerance: o.Tolerance, TickRate: TickRate, Gravity: world.Vec3{0, -9.81, 0}, LongestGap: gap, Inactivity: frame.InactivityFor(gap)}
}

// Replay is a trace being sent. The first body is the player's own, unless Changed is set.
type Replay struct {
	Sender *frame.Sender
	// Tick is the trace's frame in the newest round, and Updates counts those sent so far.
	Tick, Updates int

	options   Options
	trace     *Trace
	table     *world.Table
	scheduler *policy.Scheduler
	objects   []*world.Object
	sent      []world.Pose
	plan      []world.Update
	acks      [][]byte // by round, end to end
	record    []byte
	packet    []world.Message
}

// New returns a replay that is before its first round.
func New(trace *Trace, o Options) (*Replay, error) {
	settings := policy.Defaults()
	settings.Tolerance = o.Tolerance
	if o.Changed != nil {
		plain := world.DefaultTreatment()
		plain.Strategy = frame.Off
		settings.Rules = []policy.Rule{{Treatment: plain}}
	}
	r := &Replay{Tick: -o.Interval, options: o, trace: trace, table: world.NewTable(len(trace.Keys), settings.Treat())}
	r.sent, r.acks = make([]world.Pose, len(trace.Keys)), make([][]byte, max(o.AckDelay, 1))
	var err error
	if r.Sender, err = frame.NewSender(o.Settings(), r.table); err != nil {
		return nil, err
	}
	r.scheduler = policy.NewScheduler(r.now(), settings, policy.Scale{UnitsPerMetre: 1, TickRate: TickRate}, r.table, r.Sender)
	for _, key := range trace.Keys {
		object, err := r.table.Add(key, world.Traits{})
		if err != nil {
			return nil, err
		}
		r.objects = append(r.objects, object)
	}
	if o.Changed == nil {
		r.table.SetRole(r.objects[0], world.Owned)
	}
	return r, nil
}

func (r *Replay) now() time.Time {
	return time.Unix(0, 0).Add(time.Duration(r.Tick) * time.Second / TickRate)
}

func (r *Replay) slot() *[]byte { return &r.acks[r.Tick/r.options.Interval%len(r.acks)] }

// Advance reads the next round into the table and plans it. It reports whether the trace has one.
func (r *Replay) Advance() bool {
	if r.Tick += r.options.Interval; r.Tick >= len(r.trace.Frames) {
		return false
	}
	for ack := range slices.Chunk(*r.slot(), codec.AckBytes) {
		r.Sender.Acknowledge(ack)
	}
	*r.slot() = (*r.slot())[:0]
	// Like a game's, the header has a counter and a byte that wanders.
	header := append(binary.LittleEndian.AppendUint32(nil, uint32(r.Tick+40)), byte(r.options.Interval), byte(r.Tick/50%2))
	stamp := &world.Stamp{Tick: uint32(r.Tick), HasTick: true, Header: header}
	r.table.Advance(stamp, true)
	r.plan = r.plan[:0]
	for i, o := range r.objects {
		body := r.trace.Frames[r.Tick][i]
		r.table.Update(o, r.state(stamp, &body))
		if changed := r.options.Changed; changed != nil && (r.Tick == 0 || changed(r.sent[i], body.Pose)) {
			r.plan, r.sent[i] = append(r.plan, world.Update{Object: o, Final: r.Tick == 0}), body.Pose
		}
	}
	if r.options.Changed == nil {
		r.plan = append(r.plan, r.scheduler.Plan(r.now())...)
	}
	return true
}

func (r *Replay) state(stamp *world.Stamp, body *Body) *world.State {
	state := &world.State{Stamp: stamp, Pose: body.Pose, Has: world.HasPose}
	fields := [][]float32{body.Position[:], body.Rotation[:]}
	if !r.options.PoseOnly {
		state.Velocity, state.Spin, state.Has = body.Velocity, body.Spin, world.HasPose|world.HasVelocity
		fields = append(fields, body.Velocity[:], body.Spin[:])
	}
	r.record = append(r.record[:0], 4)
	for _, field := range fields {
		for _, f := range field {
			r.record = binary.LittleEndian.AppendUint32(r.record, math.Float32bits(f))
		}
	}
	state.Record = r.record
	return state
}

// Send packs the round, and hands each frame to deliver, which must not keep it.
func (r *Replay) Send(deliver func(frame []byte)) {
	room, plan, now := world.Room{Bytes: 1100, Whole: true}, r.plan, r.now()
	for len(plan) > 0 || r.Sender.LeadDue() {
		r.Sender.Open(room)
		if r.Sender.LeadDue() {
			r.Sender.Lead(true)
		}
		for ; len(plan) > 0 && r.Sender.Add(plan[0]) == world.Added; plan = plan[1:] {
			r.scheduler.Sent(now, plan[0])
			r.Updates++
		}
		if len(plan) == 0 {
			r.Sender.EndRound()
		}
		r.packet = r.Sender.Seal(r.packet[:0])
		deliver(r.packet[0].Data)
	}
}

// Acknowledge passes the sender an acknowledgement, after the delay.
func (r *Replay) Acknowledge(ack []byte) { *r.slot() = append(*r.slot(), ack...) }
