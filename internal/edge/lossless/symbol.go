package lossless

import "snaprelay/internal/edge/arithmetic"

// clue is all that is known of a byte when it is coded. A lesson keeps it with the
// byte, so that the mixer is trained under the conditions that it codes in.
type clue struct {
	value byte
	guess byte // the byte at the same place in the reference
	// fate has two bits for each of the last four times that this place was coded: how far off the guess was.
	fate  byte
	step  byte // what the guess was off by, the last time
	other byte // the byte after another occurrence of the bytes before
	match byte // how far back that occurrence matches, 0 to 7 on a rough scale; zero if there is none
	hits  byte // a bit for each of the bytes before, set if its guess was right
	off   byte // what the guess of the byte before was off by

	before uint32 // the four bytes before
	place  uint16 // hashes the kind of message and the offset
	field  uint16 // hashes the last bytes that were as guessed, and the distance from them
}

// The mixer's sets of weights: for whether the guess is right, and for the bits of a byte where it is not. Haste has its own of each.
const (
	guessSets    = 16
	thoroughSets = guessSets + 8*3
	weightSets   = 2 * thoroughSets
	// A decision takes as long as this many counters, beyond its own.
	decisionWork = 3
)

func hash(tag, a, b uint32) uint32 {
	h := (a*0x9E3779B1 + b + tag<<27) * 0x85EBCA6B
	return (h^h>>15)*0xC2B2AE35>>9 ^ h
}

// decide codes a bit or, without a coder, trains on it.
func (m *mixer) decide(c *arithmetic.Coder, q *question, bit uint32) uint32 {
	if c == nil {
		m.train(q, bit)
		return bit
	}
	return c.Pass(bit, m.predict(q))
}

func bitOf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

// symbol codes a byte, or trains on it, and returns the work. Most bytes are as guessed, and take one decision instead of eight.
func (m *mixer) symbol(c *arithmetic.Coder, k *clue, hasty bool) (work int) {
	guess, fate, hits := uint32(k.guess), uint32(k.fate), uint32(k.hits)
	rival := uint32(k.match)<<1 | bitOf(k.match != 0 && k.other != k.guess)
	q := question{set: thoroughSets + int(fate&3<<2|hits&1<<1|rival&1), inputs: 3}
	q.put(0, hash(0, fate, rival&1)&^63|rival>>1<<3|hits&7)
	q.put(1, hash(1, uint32(k.field), 0)&^15|hits&3<<2|fate&3)
	q.put(2, hash(2, guess, k.before&0xff<<1|hits&1))
	if !hasty {
		q.set, q.inputs = q.set-thoroughSets, 7
		q.put(3, hash(3, uint32(k.place), hits&3))
		q.put(4, hash(4, k.before&0xffffff, guess))
		q.put(5, hash(5, hits, fate&15))
		q.put(6, hash(6, uint32(k.off), uint32(k.step)<<2|fate&3))
	}
	if work = q.inputs + decisionWork; m.decide(c, &q, bitOf(k.value == k.guess)) != 0 {
		k.value = k.guess
		return work
	}
	return work + m.spell(c, k, hasty)
}

// spell codes the bits of a byte that is not as guessed, the highest first.
func (m *mixer) spell(c *arithmetic.Coder, k *clue, hasty bool) (work int) {
	// The first inputs are hashed for each bit, and the others once for each nibble.
	guess, fate := uint32(k.guess), uint32(k.fate)
	all := [...]uint32{uint32(k.field), uint32(k.place), k.before & 0xff, k.before & 0xffff, guess<<8 | uint32(k.off)&0x80, k.before&0xffffff ^ guess<<24}
	contexts, byBit, sets := all[:], 4, guessSets
	if hasty {
		contexts, byBit, sets = all[:1], 2, sets+thoroughSets
	}
	trend, other := k.guess+k.step, uint32(k.other)|0x100
	if k.match == 0 || k.other == k.guess {
		other = 0
	}
	q, bits := question{inputs: byBit + len(contexts)}, uint32(1)
	for place := 7; place >= 0; place-- {
		// The counters of one nibble in one context share a cache line.
		within := 3 - place%4
		for i, context := range contexts {
			if within == 0 {
				q.put(byBit+i, hash(uint32(8+i), context, bits))
			}
			q.slots[byBit+i] = q.slots[byBit+i]&^15 | 1<<within | bits&(1<<within-1)
		}
		backed := bitOf(other>>(place+1) == bits) * (1 + other>>place&1)
		// The lowest value that has a one here, and how the guess and the trend lie to it.
		middle := byte(bits<<1|1) << place
		at := uint32(place)
		q.set = sets + place*3 + int(min(backed, 1)*(1+bitOf(k.match > 3)))
		q.putNear(0, hash(14, uint32(k.field), at), k.guess-middle)
		if backed != 0 {
			q.put(1, hash(15, uint32(k.hits&3), at)&^31|backed<<3|uint32(k.match))
		} else {
			q.putNear(1, hash(16, fate&15<<1|uint32(k.off>>7), at), k.guess-middle)
		}
		if !hasty {
			q.putNear(2, hash(17, fate&15, at), trend-middle)
			q.putNear(3, hash(20, uint32(k.hits&1)<<2|fate&3, at), k.guess+k.off-middle)
		}
		bits = bits<<1 | m.decide(c, &q, uint32(k.value>>place&1))
	}
	k.value = byte(bits)
	return 8 * (q.inputs + decisionWork)
}

var scale = func() (s [256]byte) {
	for size, level := 0, byte(0); size < 128; size++ {
		if size > 0 && (size <= 4 || size&(size-1) == 0 || size%3 == 0 && size/3&(size/3-1) == 0) {
			level++
		}
		s[size], s[255-size] = level, 16+level
	}
	return s
}()

// fateOf adds to a place's fate what its guess was off by.
func fateOf(fate, off byte) byte {
	size := max(int(int8(off)), -int(int8(off)))
	return fate<<2 | byte(bitOf(size > 0)+bitOf(size > 3)+bitOf(size > 23))
}
