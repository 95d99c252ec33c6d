package lossless

import "slices"

// A counter is a probability in its top 16 bits, then 12 bits that identify its context, then how often it has been trained.
const (
	checkMask = 0xfff0
	countMask = 0x000f

	firstCounters = 1 << 11
	// mostInputs is how many counters one decision can consult.
	mostInputs = 10
	// trustLevels is how many weights an input has. Its counter's count chooses among them.
	trustLevels = 4
	weightOne   = 1 << 16
	mostWeight  = 8 * weightOne
	// A set of weights learns faster by newRate at first, and by half of that after newUses.
	settledRate, newRate, newUses = 24, 120, 100
	// leastStep spares the weights an update when the prediction was nearly certain, and right.
	leastStep = 8
)

var (
	// By count: how far a counter moves toward what it sees, out of 1<<16, and how far it is trusted.
	rates = [countMask + 1]int32{40000, 26000, 18700, 14500, 11900, 10000, 8700, 7700, 6900, 6200, 5500, 4800, 4100, 3400, 2700, 2000}
	trust = [countMask + 1]uint8{0, 0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3}
)

type weights struct {
	inputs [mostInputs * trustLevels]int32
	bias   int32
	uses   int32
}

// mixer predicts a bit from the counters of several contexts, weighed by how well each has done.
// Coding never changes it. Only training does.
type mixer struct {
	counters     []uint32 // a power of two, which grows with use
	mostCounters int
	claimed      int // counters since the table last grew
	sets         []weights
}

// question is one decision's contexts.
type question struct {
	set    int
	inputs int
	// A slot is a counter's index in its low bits, and a check is what that counter must have to be meant.
	slots, checks [mostInputs]uint32
}

func (m *mixer) start() {
	m.counters, m.sets = make([]uint32, firstCounters), make([]weights, weightSets)
	for s := range m.sets {
		for i := range m.sets[s].inputs {
			m.sets[s].inputs[i] = weightOne * int32(2+i%trustLevels) / 20
		}
	}
}

func (m *mixer) clone() mixer {
	c := *m
	c.counters, c.sets = slices.Clone(m.counters), slices.Clone(m.sets)
	return c
}

// grow doubles a table that is filling. Each counter is then in both of the places where it may be looked for.
func (m *mixer) grow() {
	for m.claimed > len(m.counters)/4 && len(m.counters) < m.mostCounters {
		m.counters = slices.Concat(m.counters, m.counters)
	}
}

func (q *question) put(input int, hash uint32) {
	q.slots[input], q.checks[input] = hash, hash>>16&checkMask
}

// putNear keeps the counters of one context together, whatever the difference, which goes on a scale that is finest near zero.
func (q *question) putNear(input int, hash uint32, difference byte) {
	q.put(input, hash&^31|uint32(scale[difference]))
}

func probabilityOf(sum int64) int32 {
	return int32(probabilities[min(max(sum>>16, -mostLogit), mostLogit)+mostLogit])
}

func (m *mixer) predict(q *question) int32 {
	w, counters := &m.sets[q.set], m.counters
	sum, mask := int64(w.bias)<<8, uint32(len(counters)-1)
	for i := range min(q.inputs, mostInputs) {
		// Without a branch, the reads from memory overlap.
		c := counters[q.slots[i]&mask]
		meant := bitOf(c&(checkMask|countMask)^q.checks[i]-1 < countMask)
		sum += int64(w.inputs[i*trustLevels+int(trust[c&countMask]%trustLevels)]) * int64(int32(logits[c>>20])*int32(meant))
	}
	return probabilityOf(sum)
}

func (m *mixer) train(q *question, bit uint32) {
	var used [mostInputs]struct{ weight, logit int32 }
	w, counters, n := &m.sets[q.set], m.counters, 0
	sum, mask, target := int64(w.bias)<<8, uint32(len(counters)-1), int32(bit*(certain-1))
	for i := range min(q.inputs, mostInputs) {
		counter := &counters[q.slots[i]&mask]
		c := *counter
		switch count := c & countMask; {
		case c&checkMask == q.checks[i] && count != 0:
			weight, logit := i*trustLevels+int(trust[count]%trustLevels), int32(logits[c>>20])
			sum += int64(w.inputs[weight]) * int64(logit)
			used[n].weight, used[n].logit = int32(weight), logit
			n++
		case count > 2: // another context's, which gives way only if it goes unused
			*counter--
			continue
		default:
			c = certain/2<<16 | q.checks[i]
			m.claimed++
		}
		p, count := int32(c>>16), c&countMask
		p += (target - p) >> 1 * rates[count] >> 15
		*counter = uint32(max(p, 0))<<16 | c&checkMask | min(count+1, countMask)
	}
	w.uses = min(w.uses+1, 1<<12)
	step := (target - probabilityOf(sum)) >> 4 * (settledRate + newRate*newUses/(newUses+w.uses)) >> 4
	if step >= -leastStep && step <= leastStep {
		return
	}
	w.bias = min(max(w.bias+step>>4, -mostWeight), mostWeight)
	for _, u := range used[:n] {
		w.inputs[u.weight] = min(max(w.inputs[u.weight]+(step*u.logit+1<<11)>>12, -mostWeight), mostWeight)
	}
}
