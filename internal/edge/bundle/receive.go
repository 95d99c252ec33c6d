package bundle

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

const (
	// lateWait is how long a bundle that has been overtaken can still be read, once the path is known to reorder.
	lateWait = 250 * time.Millisecond
	// remembered is how many bundles back a copy is recognised. An older one is dropped.
	remembered = 1024

	// What a player's bundles may cost the relay: a multiple of an honest allowance, and so many bytes a second
	// once expanded. Each can be saved up for a while. Beyond that, datagrams are dropped as if lost.
	workTolerance, mostExpanded = 4, 16 << 20
	savedBudget                 = 2 * time.Second
)

var (
	errPoint   = errors.New("a bundle depends on one that has not arrived")
	errLessons = errors.New("too many bundles are waiting to be learnt")
)

// receiver decodes bundles, and keeps its model at the point that they name.
type receiver struct {
	direction
	model   *lossless.Model
	point   uint64
	waiting []arrived // kept and not learnt, by number
	kept    int       // bytes of their lessons

	learntAt uint64 // the last bundle learnt

	seen [remembered / 64]uint64
	acks
	former   *former
	missedAt time.Duration

	header  header
	entries []lossless.Entry
	// budgetAt runs ahead of the clock by what has been spent.
	budgetAt time.Duration
}

type arrived struct {
	number uint64
	lesson *lossless.Lesson
}

// former is the model as it was when a bundle went missing, with what has been learnt since.
type former struct {
	model   *lossless.Model
	point   uint64
	lessons []arrived
	bytes   int
}

func (f *former) memory() int {
	if f == nil {
		return 0
	}
	return f.model.Memory() + f.bytes
}

// Receive takes in a datagram, and appends the messages that it completes. The caller owns their data. After an error the connection must end.
func (s *Session) Receive(now time.Duration, datagram []byte, into []world.Message) ([]world.Message, error) {
	r := &s.receiver
	h := &r.header
	defer s.shed()
	body, err := h.parse(datagram, r.newest, s.sender.point)
	if err != nil {
		return into, err
	}
	r.budgetAt = max(r.budgetAt, now)
	// So many gaps mean that the other end hears nothing. Once it does, its point moves, and they go.
	if r.budgetAt > now+savedBudget && s.config.AtRelay || len(r.gaps) >= remembered && h.point < r.gaps[0].last {
		s.stats.Discarded++
		r.dueBy(now + codedWait)
		return into, nil
	}
	if r.former != nil && now-r.missedAt > lateWait {
		r.dropFormer()
	}
	late := h.number <= r.newest
	if !r.firstSight(h.number) {
		return into, nil
	}
	if late {
		r.overtaken(now, h.number)
	} else if err := s.advance(now, h); err != nil {
		return into, err
	}
	model := r.modelAt(h.point)
	if len(body) == 0 {
		r.fill(now, h.number)
		return into, nil
	} else if model == nil {
		s.stats.Discarded++
		return into, nil
	}
	entries, lesson, err := model.Decode(r.entries, h.method, body)
	if err != nil {
		return into, err
	}
	r.entries = entries
	r.budgetAt += max(time.Duration(lesson.Work)*time.Second/time.Duration(workTolerance*r.allowance.base), time.Duration(lesson.Size())*time.Second/mostExpanded)
	reliable := slices.ContainsFunc(entries, func(e lossless.Entry) bool { return e.Delivery == world.Reliable })
	prompt := shrank(entries, len(body)) || s.config.Probe && !s.config.AtRelay
	// One that has been reported missing stays so, or the two models would part.
	counts := !late || r.fill(now, h.number)
	if counts || h.number > s.inbox.stale {
		into, err = s.inbox.take(h.number, entries, into, &s.stats.Discarded)
		s.inbox.age(r.newest)
	} else {
		s.stats.Discarded++
	}
	clear(entries)
	if r.owe(now, len(datagram), reliable, prompt); !counts || !h.kept {
		lesson.Free()
		return into, err
	}
	at, _ := slices.BinarySearchFunc(r.waiting, h.number, func(a arrived, number uint64) int { return cmp.Compare(a.number, number) })
	lesson = lesson.Compact()
	r.waiting = slices.Insert(r.waiting, at, arrived{h.number, lesson})
	if r.kept += lesson.Size(); r.kept > r.lessons {
		return into, errLessons
	}
	return into, err
}

// shrank reports whether coding has saved more than the entries' heads. If not, fresher references would not pay for their acknowledgements.
func shrank(entries []lossless.Entry, coded int) bool {
	data := plainSize(entries) - plainHead*len(entries)
	return coded < data-data/16
}

// firstSight reports whether a bundle is new. One that is too old to tell is not.
func (r *receiver) firstSight(number uint64) bool {
	if number+remembered <= r.newest {
		return false
	}
	for n := number; n > r.newest && n+remembered > number; n-- {
		r.seen[n%remembered/64] &^= 1 << (n % 64)
	}
	word, mask := &r.seen[number%remembered/64], uint64(1)<<(number%64)
	seen := *word&mask != 0
	*word |= mask
	return !seen
}

// advance follows the newest bundle's header: its acknowledgement, and its point.
func (s *Session) advance(now time.Duration, h *header) error {
	r := &s.receiver
	if h.point < r.point || h.point > r.told {
		return errPoint
	}
	if h.number > r.newest+1 {
		r.missedAt = now
	}
	if r.patience > 0 && r.former == nil && now-r.missedAt < lateWait && len(r.waiting) > 0 && r.waiting[0].number <= h.point && s.affords(r.model.Memory()) {
		r.former = &former{model: r.model.Clone(), point: r.learntAt}
	}
	r.point = h.point
	r.arrive(now, h.number)
	r.forget(h.point)
	learnt := 0
	for ; learnt < len(r.waiting) && r.waiting[learnt].number <= h.point; learnt++ {
		a := r.waiting[learnt]
		r.model.Learn(a.lesson)
		if r.kept, r.learntAt = r.kept-a.lesson.Size(), a.number; r.former == nil {
			a.lesson.Free()
			continue
		}
		r.former.lessons, r.former.bytes = append(r.former.lessons, a), r.former.bytes+a.lesson.Size()
		if r.former.bytes > r.lessons {
			r.dropFormer()
		}
	}
	r.waiting = slices.Delete(r.waiting, 0, learnt)
	return s.acknowledged(now, &h.ack)
}

// modelAt returns the model as it was at some point, or nil if that is gone.
func (r *receiver) modelAt(point uint64) *lossless.Model {
	f := r.former
	switch {
	case point > r.point:
		return nil
	case point >= r.learntAt:
		return r.model
	case f == nil || point < f.point:
		return nil
	}
	for ; len(f.lessons) > 0 && f.lessons[0].number <= point; f.lessons = f.lessons[1:] {
		f.model.Learn(f.lessons[0].lesson)
		f.point, f.bytes = f.lessons[0].number, f.bytes-f.lessons[0].lesson.Size()
		f.lessons[0].lesson.Free()
	}
	return f.model
}

func (r *receiver) dropFormer() {
	for _, a := range r.former.lessons {
		a.lesson.Free()
	}
	r.former = nil
}
