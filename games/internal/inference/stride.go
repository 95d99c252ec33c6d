package inference

import (
	"cmp"
	"slices"
)

const (
	leastStride, mostStride = 4, 256
	// mostAround is the most bytes that a header and a trailer may have together.
	mostAround = 96
)

// strides returns the likely sizes of a record, the likeliest first. Bytes that are a whole number of records apart are
// alike more often than others. Zero stands for one record in each message.
func strides(pool []message) (likely []int) {
	alike := likeness(pool)
	usual := 0.0
	for _, share := range alike[1:] {
		usual += share / float64(len(alike)-1)
	}
	excess, best := map[int]float64{}, 0.0
	var possible []int
	for stride := leastStride; stride < min(mostStride+1, len(alike)); stride++ {
		if _, share := residue(pool, stride); share < 0.6 {
			continue
		}
		sum, n := 0.0, 0.0
		for lag := stride; lag < len(alike); lag += stride {
			sum, n = sum+alike[lag], n+1
		}
		excess[stride] = sum/n - usual
		best, possible = max(best, excess[stride]), append(possible, stride)
	}
	// A multiple of the stride does as well as the stride, and by chance a little better.
	for _, stride := range possible {
		if best > 0.02 && excess[stride] >= 0.8*best && !slices.ContainsFunc(likely, func(s int) bool { return stride%s == 0 }) {
			likely = append(likely, stride)
		}
	}
	slices.SortStableFunc(likely, func(a, b int) int { return cmp.Compare(excess[b], excess[a]) })
	likely = likely[:min(len(likely), 2)]
	// A record's parts may be alike, as three floats are.
	for parts := 2; parts <= 4 && len(likely) > 0; parts++ {
		if whole := parts * likely[0]; whole <= 32 && excess[whole] > 0.95*excess[likely[0]] || parts == 2 && excess[whole] > 1.05*excess[likely[0]] {
			likely = append(likely, whole)
		}
	}
	if length, share := residue(pool, largestMessage+1); share > 0.9 && length >= leastStride && length <= mostStride {
		likely = append(likely, 0)
	}
	return likely
}

// likeness returns, for each distance, how alike the bytes are that stand so far apart.
func likeness(pool []message) []float64 {
	const mostLag, mostBytes, budget = 2 * mostStride, 2048, 24 << 10
	var same, compared [mostLag + 1]int
	longest := 0
	for _, m := range spread(pool, max(8, budget*len(pool)/size(pool))) {
		data := m.data[max(0, len(m.data)-mostBytes)/2:]
		data = data[:min(len(data), mostBytes)]
		reach := min(mostLag, len(data)*2/3)
		for lag := 1; lag <= reach; lag++ {
			sum := 0
			for i, b := range data[lag:] {
				sum += int(closeness[b^data[i]])
			}
			same[lag], compared[lag] = same[lag]+sum, compared[lag]+2*(len(data)-lag)
		}
		longest = max(longest, reach)
	}
	for longest > 0 && 20*compared[longest] < compared[1] {
		longest--
	}
	alike := make([]float64, longest+1)
	for lag := 1; lag <= longest; lag++ {
		alike[lag] = float64(same[lag]) / float64(compared[lag])
	}
	return alike
}

// closeness is 2 for bytes that do not differ, and 1 for those that differ only in their low bits or a float's sign.
var closeness = [256]uint8{0: 2, 1: 1, 2: 1, 3: 1, 4: 1, 5: 1, 6: 1, 7: 1, 0x80: 1}

// residue returns what is most often left of a message's length after whole records, and that share of all bytes.
func residue(pool []message, stride int) (left int, share float64) {
	bytes := map[int]int{}
	some := spread(pool, 512)
	for _, m := range some {
		r := len(m.data) % stride
		if bytes[r] += len(m.data); bytes[r] > bytes[left] {
			left = r
		}
	}
	return left, float64(bytes[left]) / float64(size(some))
}
