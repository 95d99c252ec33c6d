package pipeline

import (
	"time"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

const (
	// A player's end with nothing to send acknowledges bundles after about so many bytes, or so long.
	ackBytes, ackWait = 256, 200 * time.Millisecond
	// mostUnlearnt bounds the messages that wait for that, in the bytes of their lessons.
	mostUnlearnt = 128 << 10
)

var shadowCapacity = lossless.Capacity{History: 64 << 10, Index: 1 << 14, Counters: 1 << 15}

// feedback is how soon the connection's coder may learn from a bundle. The fresher its history, the less the next costs.
type feedback struct {
	roundTrip time.Duration
	spokeAt   time.Time // the player's game, whose messages take acknowledgements along
}

// shadow compresses messages as the connection would, and sends nothing.
type shadow struct {
	model    *lossless.Model
	unlearnt []taught
	size     int // of those
	coded    []byte

	unacked      int // of those messages
	unackedBytes int // as coded
}

type taught struct {
	*lossless.Lesson
	sentAt, ackedAt time.Time // the second leaves out the round trip, and is zero until it is known
}

func newShadow() shadow { return shadow{model: lossless.NewModel(shadowCapacity, nil)} }

// code returns what a message would add to a bundle.
func (s *shadow) code(now time.Time, data []byte, method lossless.Method, link feedback) int {
	if s.unacked > 0 {
		if due := s.unlearnt[len(s.unlearnt)-s.unacked].sentAt.Add(ackWait); !now.Before(due) {
			s.acknowledge(due)
		}
	}
	s.learn(now, link)
	var lesson *lossless.Lesson
	s.coded, lesson = s.model.Encode(s.coded[:0], method, []lossless.Entry{{Data: data, Delivery: world.Unsequenced}})
	s.unlearnt, s.size = append(s.unlearnt, taught{Lesson: lesson, sentAt: now}), s.size+lesson.Size()
	if s.unacked, s.unackedBytes = s.unacked+1, s.unackedBytes+len(s.coded); s.unackedBytes >= ackBytes {
		s.acknowledge(now)
	}
	return min(len(s.coded), len(data)+entryBytes)
}

func (s *shadow) acknowledge(at time.Time) {
	for ; s.unacked > 0; s.unacked-- {
		s.unlearnt[len(s.unlearnt)-s.unacked].ackedAt = at
	}
	s.unackedBytes = 0
}

func (s *shadow) learn(now time.Time, link feedback) {
	for len(s.unlearnt) > 0 {
		first := s.unlearnt[0]
		answered := !first.ackedAt.IsZero() && now.Sub(first.ackedAt) > link.roundTrip || link.spokeAt.Sub(first.sentAt) > link.roundTrip
		if !answered && s.size <= mostUnlearnt {
			return
		}
		s.unlearnt, s.size = s.unlearnt[1:], s.size-first.Size()
		s.unacked = min(s.unacked, len(s.unlearnt))
		s.model.Learn(first.Lesson)
		first.Free()
	}
}
