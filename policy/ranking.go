package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"snaprelay/world"
)

const (
	// leverArm, in metres, turns an angle into the distance that a point on a
	// typical prop is moved by it, so that the two errors can be added.
	leverArm = 0.3
	// halfWeightDistance, in metres, is where an error counts half as much as at the player's feet.
	halfWeightDistance = 50
	// Errors are clamped, in metres, so that NaN and infinity have a rank, and
	// so that a change with no size (opaque bytes, a return into range) has one too.
	largestError = 100
	unsizedError = 0.01
	// ageUnit is the wait that doubles a rank. Where errors grow steadily, error
	// times age is the order that keeps their mean lowest.
	ageUnit = 50 * time.Millisecond

	// One place in reservedEvery goes to whatever is most overdue, however small its error.
	reservedEvery   = 8
	patience        = time.Second
	refreshPatience = 10 * time.Second
)

// score ranks an object among those with the same need.
func (s *Scheduler) score(now time.Duration, o *world.Object, e *entry, n need, view world.View) float32 {
	if n == needSignOfLife {
		return float32((now - e.sentAt).Seconds())
	}
	metres := s.distance(o) / s.scale.UnitsPerMetre
	if !(metres < math.MaxFloat32) {
		metres = 0
	}
	weight := o.Treatment.Priority / (1 + metres/halfWeightDistance)
	if n != needCorrection {
		return weight
	}
	visible := view.Deviation.Position/s.scale.UnitsPerMetre + view.Deviation.Rotation*leverArm
	if !(visible < largestError) {
		visible = largestError
	}
	if view.Missing || e.forced || visible == 0 {
		visible += unsizedError
	}
	return weight * visible * (1 + float32(now-e.owedSince)/float32(ageUnit))
}

// ranking puts one round's updates in order.
type ranking struct {
	candidates []candidate
	overdue    []int // indexes into candidates
	plan       []world.Update
}

type candidate struct {
	update  world.Update
	overdue time.Duration
	score   float32
	need    need
	planned bool
}

func (r *ranking) reset() {
	r.candidates, r.overdue, r.plan = r.candidates[:0], r.overdue[:0], r.plan[:0]
}

func (r *ranking) add(u world.Update, n need, score float32, waited time.Duration) {
	overdue := waited - patience
	if n == needRefresh {
		overdue = waited - refreshPatience
	}
	r.candidates = append(r.candidates, candidate{update: u, overdue: overdue, score: score, need: n})
}

func (r *ranking) order() []world.Update {
	slices.SortFunc(r.candidates, func(a, b candidate) int {
		if a.need != b.need {
			return cmp.Compare(a.need, b.need)
		}
		return cmp.Compare(b.score, a.score)
	})
	for i := range r.candidates {
		if r.candidates[i].overdue > 0 {
			r.overdue = append(r.overdue, i)
		}
	}
	slices.SortFunc(r.overdue, func(a, b int) int {
		return cmp.Or(cmp.Compare(r.candidates[b].overdue, r.candidates[a].overdue), cmp.Compare(a, b))
	})

	overdue := r.overdue
	for i := range r.candidates {
		for len(overdue) > 0 && len(r.plan)%reservedEvery == 1 {
			r.take(overdue[0])
			overdue = overdue[1:]
		}
		r.take(i)
	}
	return r.plan
}

func (r *ranking) take(i int) {
	if c := &r.candidates[i]; !c.planned {
		c.planned = true
		r.plan = append(r.plan, c.update)
	}
}
