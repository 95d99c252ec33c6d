package inference

import (
	"slices"
	"time"
)

// A sample keeps windows of unbroken messages, spread over the whole recording.
const (
	windowTime     = 2500 * time.Millisecond
	windowMessages = 25
	windowBytes    = 4 << 20
	sampleBytes    = 12 << 20
	largestMessage = 256 << 10
	// allowance is what a message costs beside its bytes, and slack how far a read may go beyond them.
	allowance, slack = 64, 8
)

// message has slack bytes of capacity after its data.
type message struct {
	data   []byte
	window int
	at     float64 // seconds
}

// Sample is a part of one stream of messages, such as a channel, of at most 16 MiB. The zero value is empty.
type Sample struct {
	messages []message
	bytes    int
	skipped  int // a mask: windows whose index has one of these bits are left out

	// The current window follows one player.
	window, seen, seenBytes int
	player                  uint32
	opened, heard           time.Duration
}

// Add shows the sample a message to some player, which it copies. Times do not fall.
func (s *Sample) Add(player uint32, at time.Duration, data []byte) {
	if len(data) == 0 || len(data) > largestMessage {
		return
	}
	if s.seen > 0 && (at-s.opened >= windowTime && s.seen >= windowMessages || at-s.heard >= windowTime) {
		s.window, s.seen, s.seenBytes = s.window+1, 0, 0
		s.thin()
	}
	if s.seen == 0 {
		s.player, s.opened = player, at
	}
	if player != s.player {
		return
	}
	s.heard, s.seen, s.seenBytes = at, s.seen+1, s.seenBytes+len(data)+allowance
	if s.window&s.skipped == 0 && s.seenBytes <= windowBytes {
		kept := append(make([]byte, 0, len(data)+slack), data...)
		s.messages, s.bytes = append(s.messages, message{kept, s.window, at.Seconds()}), s.bytes+len(data)+allowance
	}
}

// thin gives up every other window while the sample is full.
func (s *Sample) thin() {
	for s.bytes > sampleBytes {
		s.skipped = s.skipped<<1 | 1
		s.messages = slices.DeleteFunc(s.messages, func(m message) bool { return m.window&s.skipped != 0 })
		s.bytes = size(s.messages) + allowance*len(s.messages)
	}
}

// split holds back the last fifth of each window.
func (s *Sample) split() (studied, held []message) {
	for _, w := range byWindow(s.messages) {
		n := len(w) - len(w)/5
		studied, held = append(studied, w[:n]...), append(held, w[n:]...)
	}
	return studied, held
}

func byWindow(messages []message) (all [][]message) {
	for start, i := 0, 1; i <= len(messages); i++ {
		if i == len(messages) || messages[i].window != messages[start].window {
			all, start = append(all, messages[start:i]), i
		}
	}
	return all
}

func windows(messages []message) int { return len(byWindow(messages)) }

func size(messages []message) (bytes int) {
	for _, m := range messages {
		bytes += len(m.data)
	}
	return bytes
}

func lengths(messages []message) []float64 {
	sizes := make([]float64, len(messages))
	for i, m := range messages {
		sizes[i] = float64(len(m.data))
	}
	return sizes
}

// spread returns at most n of some items, evenly spaced.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	some := make([]T, n)
	for i := range some {
		some[i] = items[int64(i)*int64(len(items))/int64(n)]
	}
	return some
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// quantile sorts the numbers. It is zero for none.
func quantile(numbers []float64, share float64) float64 {
	if len(numbers) == 0 {
		return 0
	}
	slices.Sort(numbers)
	return numbers[int(share*float64(len(numbers)-1)+0.5)]
}

// tally counts how often something holds.
type tally struct{ yes, all int }

func (t *tally) add(holds bool) {
	if t.all++; holds {
		t.yes++
	}
}

func (t tally) plus(u tally) tally { return tally{t.yes + u.yes, t.all + u.all} }
func (t tally) none() tally        { return tally{0, t.all} }
func (t tally) share() float64     { return float64(t.yes) / float64(max(t.all, 1)) }
func (t tally) percent() int       { return 100 * t.yes / max(t.all, 1) }
