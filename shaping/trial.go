package shaping

import "time"

const (
	// drainTime is how soon a cut means to empty the queue.
	drainTime = 400 * time.Millisecond
	// deepCut is the share that is left by the hardest single cut. It drains any real queue visibly within verdictTime.
	deepCut     = 0.7
	verdictTime = 4 * sliceTime
	// slowRate is where a single packet is a long queue. Below it, overshooting costs too much to test a limit again soon.
	slowRate = MaxPacketBytes * float64(time.Second/longQueue)
	// doubtedShare is the least of a known capacity that is left by a delay that may be no queue.
	doubtedShare = 0.98
)

// trial is a cut that has yet to show that sending less helps. If the delay neither
// falls nor grows, even after a deeper cut, it is no queue of ours and the cut is undone.
type trial struct {
	before   limit
	sure     bool // the delay is more than late answers explain
	proven   bool // it went on growing, or came with loss
	deepened bool
	// The delay's range so far.
	lowest, highest time.Duration
	dueAt           time.Time
}

// beginTrial cuts to what arrives, since the link is busy while a queue stands.
func (e *estimator) beginTrial(now time.Time, d delay) {
	e.trial = &trial{before: e.limit, sure: d.sure(), proven: d.lossy}
	if !d.sure() {
		d.arriving = max(min(d.arriving, e.rate), doubtedShare*e.capacity)
	}
	if e.capacity > 0 || d.rising || d.lossy {
		e.relieve(now, d, e.drainingShare(d))
		return
	}
	// A step that stays level looks like a longer route, which one short cut will tell.
	e.relieve(now, d, deepCut)
	e.trial.deepened = true
}

// drainingShare returns the share of the capacity at which the queue empties in drainTime.
func (e *estimator) drainingShare(d delay) float64 {
	queue := d.newest.Seconds()
	if d.rising {
		// An answer tells of the queue a round trip ago, and it has grown since.
		queue = max(queue, float64(e.path.inFlight())/max(d.arriving, lowestRate)-e.path.base.Seconds())
	}
	return min(max(1-queue/drainTime.Seconds(), deepCut), cruise)
}

func (e *estimator) relieve(now time.Time, d delay, share float64) {
	e.cut(now, d.arriving, share)
	t := e.trial
	t.lowest, t.highest, t.deepened, t.dueAt = d.newest, d.newest, false, e.holdUntil.Add(verdictTime/2)
}

// judge follows the delay after a cut.
func (e *estimator) judge(now time.Time, d delay) {
	t := e.trial
	if t.sure && d.measured && d.sure() {
		// The longer the queue has stood, the better the measure. But if it is none, what arrives only follows the cuts.
		e.capacity = max(min(d.arriving, (d.arriving+e.measuredAtCut)/2), min(e.capacity, e.measuredAtCut*deepCut))
		if d.lossy || d.standing > t.highest {
			e.rate = min(e.rate, cruise*e.capacity)
		}
		if d.standing > mostJitter && e.path.inFlight() > int(e.capacity*(e.path.base+drainTime).Seconds()) {
			e.rate = min(e.rate, e.capacity*deepCut/2) // the answers have yet to show how long the queue is
		}
	}
	switch {
	case t.proven && (d.clear || d.standing < min(d.doubt, t.highest-shortQueue) && now.After(t.dueAt)):
		e.confirm() // only a delay that has fallen: loss may be chance, and a confirmed cut is never undone
	case now.Before(e.holdUntil):
		if d.newest < shortQueue && !t.proven && e.keptSending() {
			switch {
			case t.before.capacity > 0:
				e.lateness = max(e.lateness, min(t.highest+shortQueue, slowestFrame))
			case e.capacity < slowRate:
				e.jitter = max(e.jitter, min(t.highest-2*longQueue, mostJitter)) // a packet or two may have been all of it
			default:
				e.jitter = max(e.jitter, min(t.highest, mostJitter))
			}
			e.undo() // it went before the cut could act
		} else {
			t.highest = max(t.highest, d.newest)
			t.lowest = max(t.lowest, d.standing)
		}
	case d.clear || d.standing <= longQueue && now.After(t.dueAt):
		e.confirm()
	case d.standing <= longQueue:
	case d.lossy || d.standing > t.highest+shortQueue+e.jitter/2:
		t.sure, t.proven = true, true
		e.relieve(now, d, e.drainingShare(d))
	case d.standing < t.lowest-shortQueue:
		t.lowest, t.dueAt = d.standing, now.Add(verdictTime)
		if d.standing > drainTime {
			e.rate = min(e.rate, e.capacity*deepCut/2) // it helps, and there is far to go
		}
	case now.Before(t.dueAt):
	case !t.deepened:
		e.rate *= deepCut
		t.deepened, t.dueAt = true, now.Add(e.path.probes.Latest+verdictTime)
	default:
		e.path.rebase(now, e.path.recent(standingSlices).roundTrip)
		e.undo()
	}
}

// confirm ends a trial whose queue has drained.
func (e *estimator) confirm() {
	t := e.trial
	e.rate, e.trial = max(e.rate, cruise*max(e.capacity, e.measuredAtCut*deepCut)), nil
	e.tentative = t.before.capacity == 0 && !t.proven && e.capacity > slowRate
	e.holdUntil = time.Time{}
	e.path.forgetLoss()
}

func (e *estimator) undo() { e.limit, e.trial = e.trial.before, nil }

// keptSending reports whether about as much was sent as the link seemed to carry, which no queue would have drained under.
func (e *estimator) keptSending() bool {
	sending := e.path.recent(min(2+int(e.path.base/sliceTime), pathSlices))
	return sending.perSecond(sending.sent) > 0.65*e.capacity && sending.lost == 0
}
