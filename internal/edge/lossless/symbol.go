package lossless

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

// The mixer's sets of weights: for whether the guess is right, and for the bits of a byte where it is not.
const (
	guessSets  = 16
	weightSets = guessSets + 8*3
)

func hash(tag, a, b uint32) uint32 {
	h := (a*0x9E3779B1 + b + tag<<27) * 0x85EBCA6B
	return (h^h>>15)*0xC2B2AE35>>9 ^ h
}

// decide codes a bit or, without a coder, trains on it.
func (m *mixer) decide(c *coder, q *question, bit uint32) uint32 {
	if c == nil {
		m.train(q, bit)
		return bit
	}
	return c.pass(bit, m.predict(q))
}

func bitOf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

// symbol codes a byte, or trains on it. Most bytes are as guessed, and take one decision instead of eight.
// It returns how many counters it has consulted.
func (m *mixer) symbol(c *coder, k *clue) (work int) {
	guess, fate, hits := uint32(k.guess), uint32(k.fate), uint32(k.hits)
	rival := uint32(k.match) << 1 * bitOf(k.match != 0)
	rival |= bitOf(k.match != 0 && k.other != k.guess)
	q := question{set: int(fate&3<<2 | hits&1<<1 | rival&1), inputs: 7}
	q.put(0, hash(0, fate, hits&63))
	q.put(1, hash(1, uint32(k.place), hits&3))
	q.put(2, hash(2, uint32(k.field), hits&3<<2|fate&3))
	q.put(3, hash(3, guess, k.before&0xff<<1|hits&1))
	q.put(4, hash(4, k.before&0xffffff, guess))
	q.put(5, hash(5, rival, hits&7<<4|fate&15))
	q.put(6, hash(6, uint32(k.off), uint32(k.step)<<2|fate&3))
	if m.decide(c, &q, bitOf(k.value == k.guess)) != 0 {
		k.value = k.guess
		return q.inputs
	}
	return q.inputs + m.spell(c, k)
}

// spell codes the bits of a byte that is not as guessed, the highest first.
func (m *mixer) spell(c *coder, k *clue) (work int) {
	const byNibble = 6
	guess, fate := uint32(k.guess), uint32(k.fate)
	contexts := [byNibble]uint32{
		uint32(k.field), uint32(k.place), k.before & 0xff, k.before & 0xffff,
		guess<<8 | uint32(k.off)&0x80, k.before&0xffffff ^ guess<<24,
	}
	trend, other := k.guess+k.step, uint32(k.other)|0x100
	q, bits := question{inputs: byNibble + 4}, uint32(1)
	var rows [byNibble]uint32
	for place := 7; place >= 0; place-- {
		// The counters of one nibble in one context share a cache line.
		if place%4 == 3 {
			for i, context := range contexts {
				h := hash(uint32(8+i), context, bits)
				rows[i], q.checks[i] = h&^15, h>>16&checkMask
			}
		}
		within := 3 - place%4
		node := 1<<within | bits&(1<<within-1)
		for i, row := range rows {
			q.slots[i] = row | node
		}
		backed := uint32(0)
		if k.match != 0 && k.other != k.guess && other>>(place+1) == bits {
			backed = 1 + other>>place&1
		}
		// The lowest value that has a one here, and how the guess and the trend lie to it.
		middle := byte(bits<<1|1) << place
		near := nearness(k.guess-middle, place)
		q.set = guessSets + place*3 + int(min(backed, 1)*(1+bitOf(k.match > 3)))
		q.put(byNibble, hash(14, near, fate&15<<1|uint32(k.off>>7)))
		q.put(byNibble+1, hash(15, nearness(trend-middle, place), fate&15))
		q.put(byNibble+2, hash(16, backed<<3|uint32(k.match), uint32(place)<<2|uint32(k.hits&3)))
		q.put(byNibble+3, hash(17, near, uint32(k.field)))
		bits = bits<<1 | m.decide(c, &q, uint32(k.value>>place&1))
	}
	k.value = byte(bits)
	return 8 * q.inputs
}

// nearness puts a difference on a scale that is finest near zero, for one place of a byte.
func nearness(difference byte, place int) uint32 { return uint32(place)<<5 | uint32(scale[difference]) }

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
