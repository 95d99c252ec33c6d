package pipeline

import (
	"cmp"
	"slices"
	"time"

	"snaprelay/internal/edge/motion"
	"snaprelay/world"
)

// lastWord is the newest unreliable message of a kind that replaces its predecessors. If the host says no
// more, the client must have it in full, whatever was lost or left out.
type lastWord struct {
	message *motion.Message
	owed    bool
	// Nothing reports the fate of a message that has gone as it is. It is taken for lost if a probe of the link is.
	asItIs     bool
	lostBefore uint64
}

func (l *outlined) noteWord(m *motion.Message) *lastWord {
	if !l.outline.Replaceable || m.Delivery == world.Reliable {
		delete(l.lastWords, l.outline.Kind)
		return nil
	}
	w := l.lastWords[l.outline.Kind]
	if w == nil {
		w = new(lastWord)
		l.lastWords[l.outline.Kind] = w
	}
	*w = lastWord{message: m}
	return w
}

// owe notes that a message has not gone in full.
func (w *lastWord) owe(m *motion.Message) {
	if w != nil && w.message == m {
		w.owed = true
	}
}

// sweep repeats the last words that the client lacks, and forgets the rows that have gone.
func (l *outlined) sweep(now time.Time) error {
	r := &l.roll
	if r.sweepAt.IsZero() || now.Before(r.sweepAt) {
		return nil
	}
	var repeats []passing
	probe := false
	for kind, w := range l.lastWords {
		m := w.message
		silence, stopsAfter := now.Sub(m.At), max(silentIntervals*m.Pieces[0].Row.Interval, leastSilence)
		switch lost := w.owed || m.Lost || w.asItIs && l.shaper.Link().Probes.Lost > w.lostBefore; {
		case silence > forgetAfter/2 || m.Outdated():
			delete(l.lastWords, kind)
		case silence <= stopsAfter:
		case !lost:
			probe = probe || w.asItIs && silence <= stopsAfter+sweepInterval
		case l.budget.waiting == 0 && !l.encoder.Busy():
			m.Restore()
			*w, repeats = lastWord{message: m}, append(repeats, passing{Message: world.Message{Channel: m.Channel, Delivery: m.Delivery}, state: m})
		}
	}
	slices.SortFunc(repeats, func(a, b passing) int {
		return cmp.Or(a.state.At.Compare(b.state.At), cmp.Compare(a.state.Pieces[0].Row.Key, b.state.Pieces[0].Row.Key))
	})
	l.encoder.Forget(func(row *motion.Row) bool {
		silence := now.Sub(row.Newest.At)
		gone := silence > forgetAfter || silence > max(removedAfter, silentIntervals*row.Interval) && !r.removedAt.Before(row.Newest.At)
		if gone && row.Object != nil {
			l.table.Remove(row.Object)
			row.Object = nil
		}
		return gone
	})
	if r.sweepAt = now.Add(sweepInterval); l.encoder.Rows() == 0 {
		r.sweepAt = time.Time{}
	}
	if probe && len(repeats) == 0 { // a loss shows only once something follows it
		return l.forward(now, l.encoder.Poll(l.packets[:0]))
	}
	return l.send(now, repeats...)
}
