package shaping

import (
	"math"
	"time"
)

const (
	// shrinkMemory is over how many bytes of messages their compression is judged.
	shrinkMemory = 16 << 10
	// A batch that turns out not to compress leaves a debt of at most riskedTime, or of leastBatch datagrams.
	riskedTime = 250 * time.Millisecond
	leastBatch = 3
	// largestBatch is the most that is sent between two looks at the transport.
	largestBatch = 64 << 10
	// fillTime is how far the rate may be overdrawn to fill a bundle.
	fillTime = 50 * time.Millisecond
	// fillShare of a datagram is aimed for, since a bundle that spills over pays for another.
	fillShare = 0.9
	// leadDelay is the most that the rest of its bundle may add to the time that a lead takes on a slow link.
	leadDelay = 5 * time.Millisecond
)

// batch is what a connection that bundles has been given since its last flush. What that costs is known only
// afterwards. So it is charged the worst case, and the bucket is lent what such messages have lately saved.
type batch struct {
	charged  int
	messages int // of that, what is no state, and so may shrink
	lent     int
	lead     int // what a lead among it was charged

	plain, packed float64 // recent messages, as charged and as sent
}

// share returns the part of its worst case that a message is expected to cost.
func (b *batch) share() float64 {
	if b.plain == 0 {
		return 1
	}
	return b.packed / b.plain
}

func (b *batch) expect(bytes int) int { return int(math.Ceil(float64(bytes) * b.share())) }

// settle learns from what a flush has saved, and begins the next batch.
func (b *batch) settle(saved int) {
	if b.messages > 0 {
		kept := math.Exp(-float64(b.messages) / shrinkMemory)
		b.plain = b.plain*kept + float64(b.messages)
		b.packed = b.packed*kept + float64(max(b.messages-saved, 1))
	}
	b.charged, b.messages, b.lent, b.lead = 0, 0, 0, 0
}

// messageRate returns the bytes of messages a second that the rate is expected to carry.
func (s *Shaper) messageRate() float64 { return s.bucket.rate / s.batch.share() }

// lend notes that messages of this cost have joined the batch, and returns what they are expected to save.
func (s *Shaper) lend(cost int) int {
	if !s.writer.bundles {
		return 0
	}
	saving := cost - s.batch.expect(cost)
	s.batch.charged, s.batch.messages, s.batch.lent = s.batch.charged+cost, s.batch.messages+cost, s.batch.lent+saving
	s.bucket.charge(-saving)
	return saving
}

// batchRoom returns how many more bytes of messages may join the batch.
func (s *Shaper) batchRoom() int {
	if !s.writer.bundles {
		return math.MaxInt32
	}
	risked := max(s.bucket.rate*riskedTime.Seconds(), float64(leastBatch*s.writer.overhead.Payload))
	return int(min(risked, largestBatch)) - s.batch.messages
}

// spareLead flushes a lead before so many bytes join it, on a link so slow that it would wait for their sake.
func (s *Shaper) spareLead(now time.Time, bytes int) {
	b, rate := &s.batch, s.bucket.rate
	if b.lead > 0 && rate < sharingRate && float64(b.charged-b.lent-b.lead+bytes) > rate*leadDelay.Seconds() {
		s.flush(now)
	}
}

// fillsBundle reports whether a message of this size may overdraw the bucket, to leave in a bundle that has room for it.
func (s *Shaper) fillsBundle(size int) bool {
	cost := float64(s.batch.expect(size))
	return size <= s.batchRoom() && float64(s.batch.charged-s.batch.lent)+cost <= fillShare*float64(s.writer.overhead.Payload) &&
		cost-s.bucket.tokens <= max(s.bucket.depth, s.bucket.rate*fillTime.Seconds())
}

// look is Observe in the midst of a Pump. A connection that bundles has nothing to tell before it is flushed.
func (s *Shaper) look(now time.Time) {
	if !s.writer.bundles {
		s.Observe(now)
	}
}

// flush ends a batch, and reports whether the bucket has been corrected for what a bundle took.
func (s *Shaper) flush(now time.Time) bool {
	bundled := s.writer.bundles && s.writer.open
	if s.writer.flush(); !bundled {
		return false
	}
	before := s.link.Saved
	s.bucket.charge(s.batch.lent)
	s.Observe(now)
	s.batch.settle(int(s.link.Saved - before))
	return true
}
