package lossless

import (
	"math/bits"
	"sync"

	"snaprelay/internal/edge/arithmetic"
)

const (
	// Where the guess was wrong, the bytes before are looked for this far behind and ahead of it.
	lookBehind, lookAhead = 12, 20
	// promotion is how often the other occurrence must be right where the reference is wrong, to take its place.
	promotion = 2
	// noise is the fate of a byte whose guess is always far off. Haste does not try to predict it.
	noise = 0xff
	// Work is counted in counters consulted. Each byte, coded or passed, each search and each entry count for these.
	byteWork, passedWork, searchWork, entryWork = 5, 5, 20, 100
)

// pass codes one bundle by mixing, in either direction. The bundle's entries join the history while it does.
type pass struct {
	*Model
	coder   arithmetic.Coder
	lesson  *Lesson
	hasty   bool
	skipped uint32 // chooses the clues that a hasty lesson keeps
	latest  numbers
	// recent is the index of the bundle's own bytes, counted from start.
	recent [1 << 10]uint16
	start  int
	// ended is where the reference had got to when the last entry ended, if that entry goes on.
	ended int
}

var passes = sync.Pool{New: func() any { return new(pass) }}

// mix codes entries, or if the coder is decoding, reads them. The lesson has their data.
func (m *Model) mix(c arithmetic.Coder, method Method, entries []Entry) (_ arithmetic.Coder, _ []Entry, _ *Lesson, ok bool) {
	if m.mixer.counters == nil {
		m.mixer.start()
	}
	p, records := passes.Get().(*pass), len(m.records)
	*p = pass{Model: m, coder: c, lesson: newLesson(), latest: m.latest, start: len(m.data), hasty: method == Hasty, skipped: uint32(m.learnt)}
	p.lesson.method = method
	defer func() {
		m.truncate(p.start, records)
		m.trim()
		p.Model, p.lesson = nil, nil
		passes.Put(p)
	}()
	var h head
	for i, size, distance := 0, 0, int(m.opening); !h.last; i++ {
		if h = (head{}); !c.Decoding() {
			h = headOf(entries, i)
		}
		// Each entry adds a record, so the same distance means the one after the last reference.
		expected := min(distance, len(m.records))
		if !c.Decoding() {
			distance = m.resembling(h.learnt(), expected)
		}
		if distance = p.distance(distance, expected, i == 0); distance > len(m.records) {
			return p.coder, nil, nil, false
		}
		var reference, r record
		if distance > 0 {
			reference = m.records[len(m.records)-distance]
		}
		valid := p.head(&h, &reference, &r)
		if size += h.length + MostHead; !valid || size > MostPlain || p.coder.Exhausted() {
			return p.coder, nil, nil, false
		}
		from := int(reference.at)
		if distance == 0 {
			from = -1
		} else if distance == expected && p.ended > 0 {
			from = p.ended
		}
		passed := passedOf(h.Packed, h.length)
		h.length -= passed
		r.at, r.length, r.distance = int32(len(m.data)), int32(h.length), int32(distance)
		if r.misses = p.data(&h, from); passed > 0 {
			p.rest(&h, passed)
		}
		if m.records = append(m.records, r); c.Decoding() {
			entries = append(entries, h.Entry)
		}
	}
	p.lesson.take(&m.pages, p.start, records, entries, c.Decoding())
	return p.coder, entries, p.lesson, !p.coder.Exhausted()
}

// aside codes a byte that is not data. Its place says which.
func (p *pass) aside(value, guess byte, place uint16, before uint32) byte {
	k := clue{value: value, guess: guess, fate: unknownFate, hits: 0b101010, before: before, place: place, field: place}
	p.code(&k)
	return k.value
}

func (p *pass) code(k *clue) {
	p.note(&p.lesson.clues, k, p.mixer.symbol(&p.coder, k, p.hasty))
}

// note keeps a clue for training. Haste keeps one in four: it is for traffic so heavy that there is plenty to learn from.
func (p *pass) note(clues *[]clue, k *clue, work int) {
	p.lesson.Work += work
	if p.skipped = p.skipped*1664525 + 1013904223; !p.hasty || p.skipped>>30 == 0 {
		*clues, p.lesson.Work = append(*clues, *k), p.lesson.Work+work*3/2
	}
}

func (p *pass) distance(distance, expected int, first bool) int {
	place, guess := uint16(MostHead+3*bitOf(first)), uint16(expected)
	return int(exchangeVarint(func(b byte) byte {
		part := byte(guess&0x7f) | byte(bitOf(guess > 0x7f)<<7)
		place, guess = place+1, guess>>7
		return p.aside(b, part, place, uint32(place)<<16)
	}, uint16(distance)))
}

func (p *pass) head(h *head, reference, r *record) bool {
	n, before := 0, uint32(0)
	return h.exchange(func(b byte) byte {
		b = p.aside(b, reference.head[n], uint16(n)|uint16(reference.head[0])<<8, before<<8|uint32(n))
		r.head[n], n, before = b, n+1, before<<8|uint32(b)
		return b
	}, &p.latest, true)
}

// data codes an entry's bytes against the history from some place on, or from nowhere if that is negative.
func (p *pass) data(h *head, from int) (misses int32) {
	start := len(p.history.data)
	p.extend(h.length)
	data, fates, steps := p.history.data, p.fates, p.steps
	copy(data[start:], h.Data)

	kind := uint32(h.Channel)<<8 | uint32(h.Delivery)<<6 | uint32(bits.Len(uint(h.length)))
	steady := p.steadiness()
	var (
		before, anchor, since uint32
		other, match, wins    int
		hits, off             byte = 0xff, 0
	)
	for at := start; at < len(data); at++ {
		guess, fate, step := byte(0), byte(unknownFate), byte(0)
		if from >= 0 && from < at {
			guess, fate, step = data[from], fates[from], steps[from]
		}
		value := data[at]
		if fate == 0 && hits&3 == 3 && p.steady(steady, value == guess) {
			value, other, match = guess, 0, 0
		} else if p.hasty && fate|0b01010100 == noise && match < shortKey {
			value, match = p.coder.PassByte(value), 0
		} else {
			if missed := hits&1 == 0; missed && match < shortKey || match == 0 && !p.hasty {
				other, match, wins = p.search(at, from, missed, other, match, wins)
			}
			k := clue{
				value: value, guess: guess, fate: fate, step: step, hits: hits, off: off, before: before,
				place: uint16(hash(18, kind, uint32(at-start))), field: uint16(hash(19, anchor, since)),
			}
			if match > 0 {
				k.other, k.match = data[other], matchScale[min(match, len(matchScale)-1)]
			}
			if fate == 0 && hits&3 == 3 {
				p.note(&p.lesson.surprises, &k, p.mixer.spell(&p.coder, &k, p.hasty))
				p.lesson.surprised++
			} else {
				p.code(&k)
			}
			if value = k.value; match > 0 && value == k.other {
				other, match, wins = other+1, match+1, wins+int(bitOf(value != guess))
			} else {
				match, wins = 0, 0
			}
		}
		off = value - guess
		data[at], fates[at], steps[at] = value, fateOf(fate, off), off
		before, hits, since = before<<8|uint32(value), hits<<1|byte(bitOf(off == 0)), since+1
		if from >= 0 {
			from++
		}
		if off != 0 {
			misses++
		} else if hits&7 == 7 && fate&15 == 0 {
			anchor, since = before, 0
		}
		if wins >= promotion {
			from, match, wins, hits = other, 0, 0, hits|3
			fates[at] = fates[other-1] << 2
		}
		if at-start < 3 {
			kind = kind*0x2F0B4C47 + uint32(value)
		}
	}
	if p.ended = 0; h.More {
		p.ended = from
	}
	p.lesson.Work += entryWork + byteWork*h.length
	return misses
}

// rest passes the last bytes of a packed entry, whose first have just joined the history.
func (p *pass) rest(h *head, passed int) {
	if p.lesson.Work += passedWork * passed; !p.coder.Decoding() {
		for _, value := range h.Data[h.length:] {
			p.coder.PassByte(value)
		}
		return
	}
	h.Data = append(make([]byte, 0, h.length+passed), p.history.data[len(p.history.data)-h.length:]...)
	for range passed {
		h.Data = append(h.Data, p.coder.PassByte(0))
	}
}

var matchScale = [...]byte{0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7}

// steady codes whether a byte that has not changed for long is still the same. That needs no mixing, and most bytes are such.
func (p *pass) steady(probability int32, same bool) bool {
	bit := p.coder.Pass(bitOf(same), probability)
	p.lesson.steady += int32(bit)
	return bit != 0
}

// search looks for an earlier occurrence of the bytes before a place, other than the reference. After a wrong guess
// it looks around the reference first: a field that changed its length has only shifted what follows.
func (p *pass) search(at, from int, missed bool, other, match, wins int) (_, _, _ int) {
	data := p.history.data
	if at < 8 {
		return other, match, wins
	}
	p.lesson.Work += searchWork
	best, score := other, match+3*int(bitOf(match > 0))
	consider := func(candidate, bonus int) {
		if candidate < 8 || candidate >= at || candidate == from || data[candidate-1] != data[at-1] {
			return
		}
		if length := matchBefore(data, at, candidate); length+bonus > score && (bonus > 0 || length >= shortKey) {
			best, match, score = candidate, length, length+bonus
		}
	}
	if missed && from >= 8+lookBehind && from+lookAhead < at {
		last := data[at-1]
		for shift := 1; shift <= lookAhead; shift++ {
			if data[from+shift-1] == last {
				consider(from+shift, 3)
			}
			if shift <= lookBehind && data[from-shift-1] == last {
				consider(from-shift, 3)
			}
		}
	}
	short, long := keysAt(data, at)
	if mask := uint32(len(p.index) - 1); len(p.index) > 0 {
		consider(int(p.index[long&mask]), 0)
		consider(int(p.index[short&mask]), 0)
	}
	recent := &p.recent[short%uint32(len(p.recent))]
	consider(p.start+int(*recent), 0)
	if *recent = uint16(at - p.start); best != other {
		wins = 0
	}
	return best, match, wins
}
