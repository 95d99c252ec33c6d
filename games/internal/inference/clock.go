package inference

import (
	"cmp"
	"math"
	"slices"

	"snaprelay/games/outline"
)

// sameRound is the longest pause, in seconds, between the messages of one round.
const sameRound = 0.003

// rise returns how much a counter grew from one message to another.
func (n number) rise(from, to message) float64 {
	if n.isFloat() {
		return n.read(to.data) - n.read(from.data)
	}
	return float64(n.wrapped(n.raw(to.data) - n.raw(from.data)))
}

// pairs calls visit for each two messages that follow each other and hold a number.
func (n number) pairs(messages []message, visit func(from, to message)) {
	for i := 1; i < len(messages); i++ {
		if from, to := messages[i-1], messages[i]; from.window == to.window && n.end() <= 8*min(len(from.data), len(to.data)) {
			visit(from, to)
		}
	}
}

// pace returns how much a counter grows in a second.
func (n number) pace(messages []message) float64 {
	var paces []float64
	for _, w := range byWindow(messages) {
		var rise, seconds float64
		n.pairs(w, func(from, to message) { rise, seconds = rise+n.rise(from, to), seconds+to.at-from.at })
		if seconds > 0 {
			paces = append(paces, rise/seconds)
		}
	}
	return quantile(paces, 0.5)
}

// unevenness is near zero for a number that rises by the same amount in each round, and 1 for one that is no counter.
func (n number) unevenness(messages []message) float64 {
	var rises []float64
	var rising, lowChanges tally
	n.pairs(messages[:min(len(messages), 400)], func(from, to message) {
		rise := n.rise(from, to)
		if to.at-from.at > sameRound {
			rising.add(rise > 0)
		}
		lowChanges.add(uint8(n.raw(from.data)) != uint8(n.raw(to.data)))
		if rise > 0 || rise < 0 {
			rises = append(rises, rise)
		}
	})
	if rising.all < leastMessages/2 || rising.share() < 0.8 || !n.isFloat() && lowChanges.yes == 0 {
		return 1
	}
	usual, total := quantile(rises, 0.5), 0.0
	for _, rise := range rises {
		total += min(math.Abs(rise/usual-1), 1)
	}
	return total / float64(len(rises))
}

func counts(messages []message, n number) bool { return n.unevenness(messages) < 0.25 }

// counters returns the ticks and times among the first bytes of the messages. Those of one byte order do not overlap.
func counters(messages []message, reach int) (found []number) {
	type candidate struct {
		number
		unevenness float64
	}
	var all []candidate
	for offset := range min(reach, 32) {
		for _, big := range []bool{false, true} {
			for _, n := range []number{
				{8 * offset, 64, outline.Float, big}, {8 * offset, 32, outline.Float, big},
				unsignedAt(offset, 1, big), unsignedAt(offset, 2, big), unsignedAt(offset, 3, big), unsignedAt(offset, 4, big),
			} {
				if n.end() > 8*reach || n.isFloat() && !(math.Abs(n.pace(messages)-1) < 0.4) {
					continue
				}
				switch u := n.unevenness(messages); {
				case u >= 0.25:
				case n.isFloat():
					all = append(all, candidate{n, -float64(n.bits)}) // its bits would pass for an integer's
				case n.bits == 8 || n.topChanges(messages):
					all = append(all, candidate{n, u - 1e-9*float64(n.bits)})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.unevenness, b.unevenness) })
	for _, c := range all {
		if !slices.ContainsFunc(found, func(n number) bool { return n.overlaps(c.number) && (n.big == c.big || n.bits > c.bits) }) {
			found = append(found, c.number)
		}
	}
	return found
}

func (n number) topChanges(messages []message) (changes bool) {
	n.pairs(messages, func(from, to message) { changes = changes || (n.raw(from.data)^n.raw(to.data))>>(n.bits-8) != 0 })
	return changes
}

// hostTimes returns when the host made each message, in seconds, without the jitter of its arrival.
func hostTimes(messages []message, header int) []float64 {
	var gaps []float64
	number{}.pairs(messages, func(from, to message) {
		if to.at-from.at > sameRound {
			gaps = append(gaps, to.at-from.at)
		}
	})
	usual := quantile(gaps, 0.5)
	regular := filter(gaps, func(gap float64) bool { return gap > usual/2 && gap < usual*3/2 })
	period := max(sum(regular)/float64(max(len(regular), 1)), sameRound)
	elapsed := func(from, to message) float64 {
		if to.at-from.at <= sameRound {
			return 0
		}
		return period * max(1, math.Floor((to.at-from.at)/period+0.3))
	}
	if ticks := counters(messages, header); len(ticks) > 0 {
		if pace := ticks[0].pace(messages); pace > 0 {
			elapsed = func(from, to message) float64 { return ticks[0].rise(from, to) / pace }
		}
	}
	times := make([]float64, len(messages))
	for i := 1; i < len(messages); i++ {
		if passed := elapsed(messages[i-1], messages[i]); messages[i].window == messages[i-1].window && math.Abs(passed) < 1e6 {
			times[i] = times[i-1] + passed
		}
	}
	return times
}
