package pipeline

import (
	"errors"
	"time"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/games"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	// A round that comes in parts is ranked as a whole: once they have paused for gatherTime, or have taken longestGather.
	gatherTime    = 2 * time.Millisecond
	longestGather = 12 * time.Millisecond
	// replanTime bounds the age of a plan when the host is silent, since rest and refresh depend on time alone.
	replanTime = 250 * time.Millisecond
)

// replica is the state that the host has shown one player, on its way from the
// game's decoder through the table and the policy to the shaper.
type replica struct {
	world.Output
	ranked
	session games.Session
	sizer   hostSizer     // the session, if it is one
	frames  *frame.Sender // nil for the native output
	whole   *wholeState   // nil unless the output is frames, on a connection that bundles

	byError  bool   // the policy ranks by it
	reliable uint64 // messages forwarded
	stamp    *world.Stamp
	round    shaping.Round
	planned  uint64    // the table's revision at the last plan
	replanAt time.Time // even if the table has not changed
	gathered time.Time // no plan is made before this
	closed   bool

	overtakers []uint64 // room for the shaper's report

	opened time.Time // the open packet
	packed int       // its size before the last update
	led    *world.Stamp

	inactivity, checkedPeriod, warnedOf time.Duration
	warnings                            int
}

func newReplica(now time.Time, o Options, client adapters.Conn, totals *Totals) (*replica, error) {
	r := &replica{ranked: newRanked(o, totals)}
	table := r.table
	r.settings, r.byError = r.policyFor(o), ranksByError(o)
	if o.Frames != nil {
		var err error
		r.inactivity = o.Frames.Inactivity
		if r.frames, err = frame.NewSender(*o.Frames, table); err != nil {
			return nil, err
		}
	}
	r.session = o.Game.Join(table, o.Policy.ToleranceIn(r.scale))
	r.sizer, _ = r.session.(hostSizer)
	greet(r.session, client)
	if r.Output = r.session; r.frames != nil {
		r.Output = r.frames
		if bundler, ok := client.(adapters.Bundler); ok && bundler.Bundles() {
			r.whole = newWholeState(now, r.frames, table, client.Overhead())
			r.Output, r.whole.forbidden = r.whole, withholds(o)
		}
	}
	r.rankFor(now, r.Output)
	return r, nil
}

func (r *replica) fromHost(now time.Time, m world.Message, shaper *shaping.Shaper) error {
	// A lead normally waits for the plan, to share its packet. With more to decode it goes first, so that no round is without one.
	if err := shaper.SendLead(now); err != nil {
		return err
	}
	if fence, ok := r.session.(games.Fencer); ok && fence.Fences(&m) {
		if err := r.clearFence(now, m, shaper); err != nil {
			return err
		}
	}
	defer func(revision uint64) {
		if r.table.Revision() != revision {
			shaper.Unschedule()
		}
	}(r.table.Revision())
	number, reliable := r.reliable, m.Delivery == world.Reliable
	if reliable {
		number++
	}
	r.table.Decoding(number)
	if r.whole != nil {
		r.whole.expect(now, shaper)
	}
	began := time.Now()
	verdict, err := r.session.Decode(now, &m)
	r.totals.Decode.since(began)
	logWarnings(r.log, r.session)
	if errors.Is(err, world.ErrTableFull) {
		return err
	}
	if err != nil {
		r.undecodable(err)
	}
	if newest := r.table.Newest(); newest != r.stamp {
		r.stamp, r.round = newest, shaping.Round{Start: now, Period: newest.Period}
		r.totals.QueueTime.note(shaper.Link().QueueTime)
		r.checkRules(newest.Period)
	}
	if verdict == games.Forward {
		if r.reliable = number; reliable {
			r.table.Forwarded(m.Channel)
		}
		r.totals.Bytes.AfterPolicy += uint64(len(m.Data))
		if usher, ok := r.session.(games.Usher); ok && usher.GoesAhead() {
			return shaper.ForwardAhead(now, m)
		}
		return shaper.Forward(now, m)
	}
	if reliable {
		r.table.Absorb()
	}
	if verdict == games.PartOfRound && now.Sub(r.round.Start) < longestGather {
		r.gathered = now.Add(gatherTime)
	}
	if r.whole != nil {
		sent, err := r.whole.offer(m, shaper, r.Scheduler)
		if sent {
			r.totals.Bytes.AfterPolicy += uint64(len(m.Data))
		}
		if sent || err != nil || r.whole.meter.shadows != nil {
			return err
		}
	}
	if _, copies := r.session.(games.Copier); copies && r.recycle != nil {
		r.recycle(m.Data)
	}
	return nil
}

// clearFence sends the state that must leave before a fence.
func (r *replica) clearFence(now time.Time, fence world.Message, shaper *shaping.Shaper) error {
	if r.table.Revision() != r.planned {
		r.gathered = now
		r.plan(now, shaper)
		if _, err := shaper.Pump(now); err != nil {
			return err
		}
	}
	settler, ok := r.session.(games.Settler)
	if !ok {
		return nil
	}
	for _, m := range settler.Settle(now, &fence) {
		r.reliable++
		r.table.Decoding(r.reliable)
		r.table.Forwarded(m.Channel)
		r.totals.Bytes.AfterPolicy += uint64(len(m.Data))
		if err := shaper.Forward(now, m); err != nil {
			return err
		}
	}
	return nil
}

func (r *replica) schedule(now time.Time, shaper *shaping.Shaper) (time.Time, error) {
	return r.plan(now, shaper), nil
}

// plan keeps the shaper's plan true to the table, and returns when it must next be called.
func (r *replica) plan(now time.Time, shaper *shaping.Shaper) time.Time {
	if ager, ok := r.session.(games.Ager); ok {
		ager.Age(now)
	}
	r.table.Delivered(shaper.Observe(now))
	if r.whole != nil {
		r.whole.now = now
	}
	r.overtakers = shaper.Overtakers(r.overtakers[:0])
	for _, message := range r.overtakers {
		r.table.DeliveredOne(message)
	}
	switch {
	case now.Before(r.gathered):
		shaper.Unschedule()
		return r.gathered
	case r.table.Revision() != r.planned || !now.Before(r.replanAt):
		began := time.Now()
		plan := r.Plan(now)
		if r.frames != nil && r.byError {
			r.frames.Tolerate(plan)
		}
		for i := range plan {
			r.costs.For(plan[i].Object) // cache misses cost less together than one for each update
		}
		shaper.Schedule(plan, r.round)
		if r.whole != nil {
			r.whole.keepOwed()
		}
		r.totals.Encode.since(began)
		r.planned, r.replanAt = r.table.Revision(), now.Add(replanTime)
	}
	var wake time.Time
	if r.frames != nil {
		wake = r.frames.Poll(now)
	}
	if r.whole != nil {
		r.whole.awaitAnswer(!wake.IsZero())
	}
	if r.table.Len() == 0 {
		return wake
	}
	return earliest(wake, r.replanAt)
}

func (r *replica) pumped(now time.Time) time.Time {
	if r.whole != nil {
		r.whole.meter.catchUp(now)
	}
	return time.Time{}
}

func (r *replica) fromPlayer(now time.Time, m world.Message) world.Message {
	if r.whole != nil {
		r.whole.meter.link.spokeAt = now
	}
	if reader, ok := r.session.(games.InputReader); ok {
		reader.ReadInput(m)
	}
	if editor, ok := r.session.(games.InputEditor); ok {
		edited := m // so that only such a game puts it on the heap
		editor.EditInput(&edited)
		return edited
	}
	return m
}

func (r *replica) close(shaper *shaping.Shaper) {
	r.closed = true
	shaper.Unschedule()
	r.session.Close()
}
