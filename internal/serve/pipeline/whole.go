package pipeline

import (
	"slices"
	"time"

	"snaprelay/frame"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	// largestWhole is the largest message of state that may go whole, if it shrinks to one datagram.
	largestWhole = 16 << 10
	// mostMentioned bounds the room that is kept for the objects of a message.
	mostMentioned = 2048
	// An object that went whole is left to the host's next message for so many rounds, and at least leastTrust.
	// If none comes, the last may have been lost, and frames take the object over.
	trustedRounds = 3
	leastTrust    = 400 * time.Millisecond
	// pollTime is how long such frames may go unanswered before a lead is sent among the whole messages.
	pollTime = 300 * time.Millisecond
)

// wholeState is the output of frames on a connection that bundles. While that is cheaper, it sends the host's
// messages of state as they are, to be compressed. The table follows them all the same, so frames can step in at any message.
type wholeState struct {
	*frame.Sender
	table  *world.Table
	writer rebuild.Writer
	comparison
	now time.Time

	forbidden bool      // by the config
	lastWhole bool      // the newest message of state went whole
	pollAt    time.Time // zero unless frames are waiting for an acknowledgement
	trusted   world.Notes[time.Time]
	anyUntil  time.Time // the latest of those

	mentioned []*world.Object // by the message being decoded
	refused   uint64          // the table's count of records, before it
}

func newWholeState(now time.Time, frames *frame.Sender, table *world.Table, overhead world.Overhead) *wholeState {
	w := &wholeState{Sender: frames, table: table, now: now, comparison: comparison{newChooser(), meter{overhead: overhead}}}
	table.Mentioned = func(o *world.Object) { w.mentioned = append(w.mentioned, o) }
	return w
}

// withholds reports whether the config keeps some states from the player, whatever room there is.
func withholds(o Options) bool { return o.Policy.Radius > 0 || Paces(o) }

// Paces reports whether the config sets when objects are sent, or which of their properties. Frames of objects follow that
// to the letter, while a whole message can only leave motion out.
func Paces(o Options) bool {
	stages, pacing := o.Policy.InForce(), o.Shaping.InForce(o.Policy.Preset).Pacing
	return len(o.Policy.Bands) > 0 || stages.SendRate > 0 || stages.Frequency > 0 ||
		o.Shaping.SnapshotRate > 0 || pacing != shaping.PacingEven ||
		slices.ContainsFunc(o.Policy.Rules, func(r policy.Rule) bool {
			t := r.Treatment
			return t.Interval > 1 || t.Divisor > 1 || t.Frequency > 0 || t.MinFrequency > 0 || t.MaxProperties > 0
		})
}

func (w *wholeState) refusedRecords() uint64 {
	return w.table.Counters[world.Stale] + w.table.Counters[world.Undecodable]
}

// expect comes before a message is decoded.
func (w *wholeState) expect(now time.Time, shaper *shaping.Shaper) {
	if !now.Equal(w.now) {
		w.review(now, shaper)
	}
	if clear(w.mentioned); cap(w.mentioned) > mostMentioned {
		w.mentioned = nil
	}
	w.now, w.mentioned, w.refused = now, w.mentioned[:0], w.refusedRecords()
}

// offer follows the decoding of a message of state, and reports whether that has gone whole. Otherwise its objects go as frames.
func (w *wholeState) offer(m world.Message, shaper *shaping.Shaper, scheduler *policy.Scheduler) (sent bool, err error) {
	if w.forbidden {
		w.meter.dropShadows()
	}
	// A message with a record that is withheld, early, stale or of a despawned object cannot go as it is.
	fit := !w.forbidden && len(m.Data) <= largestWhole && w.table.Open() && w.refusedRecords() == w.refused &&
		!slices.ContainsFunc(w.mentioned, func(o *world.Object) bool {
			return !w.table.Sendable(o) || scheduler.Override(o.Key).Divisor > 1
		})
	switch {
	case fit && w.chooser.whole:
		if sent, err = shaper.SendNow(w.now, w.writer.Whole(m)); sent {
			w.meter.sentWhole(w.now, rebuild.WholeHeader+len(m.Data))
		}
		fit = sent
	case fit && w.chooser.comparing:
		w.meter.imagine(m)
	}
	w.meter.fromHost(w.now, len(m.Data), fit)
	w.trust(sent)
	return sent, err
}

// trust notes whether the client has the objects of the last message from that message, or must get them from frames.
func (w *wholeState) trust(sent bool) {
	var until time.Time
	if w.lastWhole = sent; sent {
		until = w.now.Add(max(trustedRounds*w.table.Newest().Period, leastTrust))
		w.anyUntil = until
	} else if !w.now.Before(w.anyUntil) {
		return // none is trusted
	}
	for _, o := range w.mentioned {
		if sent {
			w.table.Void(o) // what frames have told the player's end is outdated
		}
		*w.trusted.For(o) = until
	}
}

func (w *wholeState) trusts(o *world.Object) bool {
	return w.now.Before(w.anyUntil) && w.now.Before(*w.trusted.For(o))
}

// keepOwed follows a plan. It keeps the roster from dropping a state that frames may yet have to repeat.
func (w *wholeState) keepOwed() {
	if w.now.Before(w.anyUntil) {
		for o := range w.table.All() {
			o.Owed = o.Owed || o.Role != world.Owned && w.trusts(o)
		}
	}
}

// View implements world.Receiver.
func (w *wholeState) View(o *world.Object) world.View {
	if w.trusts(o) {
		return world.View{Barred: true}
	}
	return w.Sender.View(o)
}

func (w *wholeState) awaitAnswer(unanswered bool) {
	if !unanswered {
		w.pollAt = time.Time{}
	} else if w.pollAt.IsZero() {
		w.pollAt = w.now.Add(pollTime)
	}
}

// LeadDue implements world.Packer. A whole message is its round's lead, but only a frame draws an acknowledgement of frames.
func (w *wholeState) LeadDue() bool {
	return (!w.lastWhole || !w.pollAt.IsZero() && !w.now.Before(w.pollAt)) && w.Sender.LeadDue()
}

// Lead implements world.Packer.
func (w *wholeState) Lead(own bool) bool {
	for o := range w.table.CurrentOwn() {
		if !w.trusts(o) {
			return w.Sender.Lead(own)
		}
	}
	// The own state has gone already, and so is not dropped.
	defer func(dropped uint64) { w.table.Counters[world.Superseded] = dropped }(w.table.Counters[world.Superseded])
	return w.Sender.Lead(false)
}

// Seal implements world.Packer. A packet is at most one frame.
func (w *wholeState) Seal(into []world.Message) []world.Message {
	had := len(into)
	if into = w.Sender.Seal(into); len(into) > had {
		into[had].Data = w.writer.Frame(into[had].Data)
		w.meter.sentFrame(w.now, into[had].Data)
		w.pollAt = w.now.Add(pollTime)
	}
	return into
}
