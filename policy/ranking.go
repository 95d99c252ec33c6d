package policy

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"snaprelay/world"
)

const (
	// halfWeightDistance, in metres, is where an error counts half as much as at the player's feet.
	halfWeightDistance = 50
	// Errors are clamped, in metres, so that NaN and infinity have a rank, and
	// so that a change with no size (opaque bytes, a return into range) has one too.
	largestError = 100
	unsizedError = 0.01
	// ageUnit is the wait that doubles a rank. Where errors grow steadily, error
	// times age is the order that keeps their mean lowest.
	ageUnit = 50 * time.Millisecond

	// One place in reservedEvery goes to whatever is most overdue, however small its error. Most shortages
	// are bursts, in which every place counts, so it is one in reservedAtFirst until one has been overdue for burstTime.
	reservedEvery   = 8
	reservedAtFirst = 32
	burstTime       = 3 * time.Second
	patience        = time.Second
	refreshPatience = 10 * time.Second
)

// usualPlan is the room for updates that is kept however few are owed.
const usualPlan = 1024

// firstWait stands in for the time since the last send of an object that has had none.
const firstWait = time.Second

// score ranks an object among those with the same need.
func (s *Scheduler) score(now time.Duration, o *world.Object, e *entry, n need, view world.View) float32 {
	switch n {
	case needInTime:
		return 1 / float32(1+len(s.ranking.candidates)) // they are offered in the order of their deadlines
	case needNow:
		return float32((now - e.sentAt).Seconds())
	default:
	}
	distance, ahead := s.bearing(o)
	priority := s.priority(o) * s.stages.Facing.weight(distance, ahead)
	switch s.stages.Rank {
	case RankTiers:
		return priority
	case RankStaleness:
		return priority + float32((now-e.owedSince+s.clock.interval/2)/s.clock.interval)
	case RankStarvation:
		const viewTarget = 4
		if o == s.table.Anchor {
			priority *= viewTarget
		}
		if !e.everSent {
			return priority * float32(firstWait.Seconds())
		}
		return priority * float32((now - e.sentAt).Seconds())
	case RankError:
	}
	weight := priority / (1 + distance/halfWeightDistance)
	if n != needCorrection {
		return weight
	}
	harm := cmp.Or(view.Harm, view.Deviation)
	visible := s.balance.weigh(harm.Position/s.scale.UnitsPerMetre, harm.Rotation)
	if view.Missing || e.forced || visible == 0 {
		visible += unsizedError
	}
	if view.Missing && (e.everSent || o.State.Has&world.HasPose == 0) {
		visible = max(visible, s.balance.usual)
	}
	return weight * visible * (1 + float32(now-e.owedSince)/float32(ageUnit))
}

// ranking puts one round's updates in order.
type ranking struct {
	*workspace // nil between plans
	plan       []world.Update
	sent       int // places are counted on from plan to plan, since a small budget reaches only the first few
}

// workspace is borrowed for one plan. It is then in the cache from the last player's, and nobody keeps the room of a first plan.
type workspace struct {
	due        []*world.Object
	candidates []candidate
	sorted     []place
	overdue    []int // indexes into candidates
	favoured   []int // the same
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

type candidate struct {
	update   world.Update
	overdue  time.Duration
	sentAt   time.Duration
	score    float32
	priority float32
	favour   float32 // its priority times the time since it was sent, if it is a correction
	need     need
	planned  bool
}

func (r *ranking) begin() { r.workspace, r.plan = workspaces.Get().(*workspace), r.plan[:0] }

func (r *ranking) end() {
	clear(r.due)
	clear(r.candidates)
	r.due, r.candidates, r.overdue, r.favoured = r.due[:0], r.candidates[:0], r.overdue[:0], r.favoured[:0]
	workspaces.Put(r.workspace)
	r.workspace = nil
}

func (r *ranking) add(c *claim, score, priority float32, e *entry, now time.Duration) {
	waited := now - e.owedSince
	overdue := waited - patience
	if c.need == needRefresh {
		overdue = waited - refreshPatience
	}
	sentAt := e.sentAt
	if !e.everSent {
		sentAt = -1
	}
	added := candidate{update: c.update, overdue: overdue, sentAt: sentAt, score: score, priority: priority, need: c.need}
	if c.wrong {
		added.favour = priority * float32((now - sentAt).Seconds())
	}
	r.candidates = append(r.candidates, added)
}

// place is what sorting moves about. From the top, its bits are the class of a
// candidate's need, its score reversed, and its index.
type place uint64

const indexBits = 29

func (p place) index() int { return int(p & (1<<indexBits - 1)) }

// order returns the plan. With byNeed, each need has a class of its own and
// overdue objects have reserved places. Otherwise only urgent updates and refreshes stand apart.
func (r *ranking) order(byNeed bool) []world.Update {
	r.sorted = r.sorted[:0]
	for i := range r.candidates {
		c := &r.candidates[i]
		class := c.need
		if !byNeed && class > needNow && class != needRefresh {
			class = needCorrection
		}
		r.sorted = append(r.sorted, (place(class)<<32|place(^math.Float32bits(c.score)))<<indexBits|place(i))
	}
	slices.Sort(r.sorted)
	if needed := len(r.sorted); cap(r.plan) < needed || cap(r.plan) > max(8*needed, usualPlan) {
		r.plan = make([]world.Update, 0, needed+needed/4)
	}
	r.breakTies()
	for _, p := range r.sorted {
		if byNeed && r.candidates[p.index()].overdue > 0 {
			r.overdue = append(r.overdue, p.index())
		}
	}
	slices.SortStableFunc(r.overdue, func(a, b int) int { return cmp.Compare(r.candidates[b].overdue, r.candidates[a].overdue) })

	overdue, favoured, every := r.overdue, r.findFavoured(), reservedEvery
	if len(overdue) > 0 && r.candidates[overdue[0]].overdue < burstTime {
		every = reservedAtFirst
	}
	for _, p := range r.sorted {
		c := &r.candidates[p.index()]
		if c.need == needNow && !c.planned && len(favoured) > 0 {
			r.take(favoured[0])
			favoured = favoured[1:]
		}
		for c.need != needInTime && len(overdue) > 0 && (r.sent+len(r.plan))%every == 1 {
			r.take(overdue[0])
			overdue = overdue[1:]
		}
		r.take(p.index())
	}
	return r.plan
}

// findFavoured returns the corrections with a higher priority than some urgent update's. They take turns
// with those: on a tight link everything becomes urgent, and a priority would otherwise count for nothing.
// An object is urgent from half of the client's longest silence, so half of the places are enough.
func (r *ranking) findFavoured() []int {
	lowest := float32(math.Inf(1))
	for i := range r.candidates {
		if c := &r.candidates[i]; c.need == needNow {
			lowest = min(lowest, c.priority)
		}
	}
	for i := range r.candidates {
		if c := &r.candidates[i]; c.priority > lowest && c.favour > 0 && c.need != needInTime {
			r.favoured = append(r.favoured, i)
		}
	}
	slices.SortStableFunc(r.favoured, func(a, b int) int { return cmp.Compare(r.candidates[b].favour, r.candidates[a].favour) })
	return r.favoured
}

// breakTies puts first, among equal scores, what was sent longest ago.
func (r *ranking) breakTies() {
	for rest := r.sorted; len(rest) > 0; {
		tied := 1
		for tied < len(rest) && rest[tied]>>indexBits == rest[0]>>indexBits {
			tied++
		}
		if tied > 1 {
			slices.SortFunc(rest[:tied], func(p, q place) int {
				a, b := &r.candidates[p.index()], &r.candidates[q.index()]
				return cmp.Or(cmp.Compare(a.sentAt, b.sentAt), cmp.Compare(a.update.Object.Traits.ID, b.update.Object.Traits.ID))
			})
		}
		rest = rest[tied:]
	}
}

func (r *ranking) take(i int) {
	if c := &r.candidates[i]; !c.planned {
		c.planned = true
		r.plan = append(r.plan, c.update)
	}
}
