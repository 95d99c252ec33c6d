package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"snaprelay/games"
	"snaprelay/games/outline"
	"snaprelay/world"
)

const (
	// longestDelay is how long after the host sent some state it may still arrive, or be repeated.
	longestDelay = 3 * time.Second
	// removalLag is how long after an object's last state a message may remove it.
	removalLag = 1100 * time.Millisecond
	// straggling is how long after that message the host's last state may come.
	straggling = 100 * time.Millisecond
	// room is for the rounding of floats, and for tolerances that are kept on each axis.
	room = 2
)

// witness compares what a client gets with what the host sent, for a game that outlines its messages.
type witness struct {
	host, client view
	tolerance    world.Deviation
	// whole says that each message must arrive as it was sent. Otherwise only events and the last state must.
	whole bool

	sent     []*sentMessage
	next     int // the one after that which arrived last
	removals []time.Time
	fault    string
}

// view is what one end makes of its messages.
type view struct {
	outliner outline.Outliner
	outline  outline.Outline
	events   int
	places   map[world.Key]place
}

// place is the last position in a row. Its time is zero if the row has had none.
type place struct {
	position [3]float64
	at       time.Time
}

type sentMessage struct {
	world.Message
	at      time.Time
	motion  []outline.Value // from the start of the message
	isEvent bool            // and has yet to arrive
}

// newWitness returns nil for a game without outlines. That one has no objection.
func newWitness(game games.Game, connectData uint32, tolerance world.Deviation, whole bool) *witness {
	outlined, ok := game.(outline.Game)
	if !ok {
		return nil
	}
	w := &witness{tolerance: tolerance, whole: whole}
	for _, v := range []*view{&w.host, &w.client} {
		v.outliner, v.places = outlined.NewOutliner(), map[world.Key]place{}
		if greeter, ok := v.outliner.(games.Greeter); ok {
			greeter.Greet(connectData)
		}
	}
	return w
}

// see returns the motion in a message, and whether it is no state at all.
func (v *view) see(now time.Time, m world.Message) (motion []outline.Value, isEvent bool) {
	if v.outline.Reset(m); v.outliner.Outline(now, m, &v.outline) != nil {
		v.outline.Rows = nil
	}
	for _, row := range v.outline.Rows {
		p := place{}
		for _, value := range row.Values {
			if value.At += 8 * row.Start; value.Meaning == outline.Smooth || !value.Fits(len(m.Data)) {
				continue
			}
			motion = append(motion, value)
			for i := 0; value.Meaning == outline.Position && i < int(value.Count) && int(value.Axis)+i < len(p.position); i++ {
				p.position[int(value.Axis)+i], p.at = value.Number(m.Data, i), now
			}
		}
		if _, known := v.places[row.Key]; known && !p.at.IsZero() || !known && len(v.places) < maxRows {
			v.places[row.Key] = p
		}
	}
	if isEvent = len(v.outline.Rows) == 0 && v.outline.Kind == 0; isEvent {
		v.events++
	}
	return motion, isEvent
}

func (w *witness) hostSent(now time.Time, m world.Message) {
	motion, isEvent := w.host.see(now, m)
	if w.host.outline.Removes {
		w.removals = append(w.removals, now)
	}
	for len(w.sent) > 0 && now.Sub(w.sent[0].at) > longestDelay && !w.sent[0].isEvent {
		w.sent, w.next = w.sent[1:], max(w.next-1, 0)
	}
	if w.whole && w.fault == "" {
		w.sent = append(w.sent, &sentMessage{m, now, motion, isEvent})
	}
}

func (w *witness) clientGot(now time.Time, m world.Message) {
	if w.client.see(now, m); !w.whole || w.fault != "" {
		return
	}
	found := -1
	for i := range w.sent {
		at := (w.next + i) % len(w.sent)
		if s := w.sent[at]; w.isAlike(s, m) && (found < 0 || s.isEvent) {
			if found = at; s.isEvent || len(s.motion) > 0 {
				break
			}
		}
	}
	if found < 0 {
		w.fault = fmt.Sprintf("the client got %d bytes on channel %d that the host did not send", len(m.Data), m.Channel)
		return
	}
	w.sent[found].isEvent, w.next = false, found+1
}

// isAlike reports whether a message is one that was sent, but for motion within the tolerance.
func (w *witness) isAlike(s *sentMessage, m world.Message) bool {
	if s.Channel != m.Channel || len(s.Data) != len(m.Data) {
		return false
	}
	for _, v := range s.motion {
		for i := range int(v.Count) {
			if want := v.Number(s.Data, i); math.Abs(v.Number(m.Data, i)-want) > w.allowed(v.Meaning, want) {
				return false
			}
		}
	}
	restored := bytes.Clone(m.Data)
	for _, v := range s.motion {
		for i := range int(v.Count) {
			v.SetRaw(restored, i, v.Raw(s.Data, i))
		}
	}
	return bytes.Equal(restored, s.Data)
}

func (w *witness) allowed(meaning outline.Meaning, number float64) float64 {
	const floatStep = 1.0 / (1 << 23)
	tolerance := float64(w.tolerance.Rotation)
	switch meaning {
	case outline.Position:
		tolerance = float64(w.tolerance.Position)
	case outline.Velocity:
		tolerance = outline.RateFactor * float64(w.tolerance.Position)
	case outline.Spin:
		tolerance *= outline.RateFactor
	case outline.Basis:
		const largestScale = 100 // which one number of a basis does not show
		tolerance *= largestScale
	}
	return room * (tolerance + floatStep*math.Abs(number))
}

// objection says what the client lacks, once all has arrived.
func (w *witness) objection() string {
	if w == nil {
		return ""
	}
	lost := w.host.events - w.client.events
	if w.whole {
		lost = len(slices.DeleteFunc(w.sent, func(s *sentMessage) bool { return !s.isEvent }))
	}
	if lost > 0 {
		return cmp.Or(w.fault, fmt.Sprintf("%d event(s) did not reach the client", lost))
	}
	wrong := 0
	for key, want := range w.host.places {
		next, _ := slices.BinarySearchFunc(w.removals, want.at.Add(-straggling), time.Time.Compare)
		removed := next < len(w.removals) && w.removals[next].Sub(want.at) < removalLag
		// A recorded host does not wait for answers, so a row may overtake the message that says what it holds.
		got, arrived := w.client.places[key]
		unread := want.at.IsZero() || arrived && got.at.IsZero()
		if !removed && !unread && (!arrived || !w.isNear(got, want)) {
			wrong++
		}
	}
	if wrong > 0 {
		return cmp.Or(w.fault, fmt.Sprintf("%d of %d objects did not end where the host left them", wrong, len(w.host.places)))
	}
	return w.fault
}

func (w *witness) isNear(got, want place) bool {
	for axis, x := range want.position {
		if math.Abs(got.position[axis]-x) > w.allowed(outline.Position, x) {
			return false
		}
	}
	return true
}
