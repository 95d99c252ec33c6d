// Package lossless compresses bundles of messages against those that both ends have
// learnt, knowing nothing of the game. Coding never changes a Model: only Learn does, so a bundle
// that is lost harms no other. All of it is integer arithmetic, the same on every platform.
package lossless

import (
	"bytes"
	"errors"
	"fmt"
	"unsafe"

	"snaprelay/internal/edge/arithmetic"
	"snaprelay/world"
)

// Method is a way to code a bundle.
type Method uint8

// The methods.
const (
	Plain Method = iota
	Mixed        // bit by bit, from the predictions of several contexts: the smallest, and the slowest
	Hasty        // the same with a few contexts, in about a third of the time
	Zstd         // with the history as its dictionary
)

// ErrMalformed means that a bundle is damaged, or would expand past MostPlain.
var ErrMalformed = errors.New("a bundle cannot be decoded")

// Capacity bounds a model's memory. Both ends of one direction must have the same.
type Capacity struct {
	// History is in bytes, and the others are numbers of entries, each a power of two.
	History, Index, Counters int
}

// Model is what one direction of a connection has learnt. It takes memory only as it learns.
type Model struct {
	history
	mixer mixer
	// How often a byte that had not changed for long has stayed so, and has not.
	steady, surprised int32
	learnt            uint64 // counts calls of Learn
}

// NewModel returns a model that knows only some sample data, which may be empty.
func NewModel(c Capacity, sample []byte) *Model {
	m := &Model{history: history{window: c.History, mostIndex: c.Index}, mixer: mixer{mostCounters: c.Counters}}
	sample = sample[max(len(sample)-c.History, 0):]
	if m.extend(len(sample)); len(sample) > 0 {
		copy(m.data, sample)
		m.annotate(0, len(sample), -1)
		m.settle(0, true)
	}
	return m
}

// Clone returns a model that can go on learning apart from this one.
func (m *Model) Clone() *Model {
	c := *m
	c.history, c.mixer = m.clone(), m.mixer.clone()
	return &c
}

// Memory returns the bytes that the model holds.
func (m *Model) Memory() int {
	return cap(m.data) + cap(m.fates) + cap(m.steps) + cap(m.records)*int(unsafe.Sizeof(record{})) +
		4*(len(m.index)+len(m.mixer.counters)) + len(m.mixer.sets)*int(unsafe.Sizeof(weights{}))
}

func (m *Model) steadiness() int32 {
	return certain - int32(max(int64(m.surprised+1)*certain/int64(m.steady+m.surprised+64), 8))
}

// Encode appends a bundle of at least one entry, whose sizes add up to at most MostPlain.
func (m *Model) Encode(dst []byte, method Method, entries []Entry) ([]byte, *Lesson) {
	switch method {
	case Mixed, Hasty:
		c, _, lesson, _ := m.mix(arithmetic.EncoderTo(dst), method, entries)
		return c.Finish(), lesson
	case Zstd:
		return m.appendZstd(dst, entries), lessonOf(method, entries)
	default:
		return appendPlain(dst, entries, m.latest), lessonOf(method, entries)
	}
}

// Decode reads a bundle into the room of some entries. Their data is good as long as the lesson.
func (m *Model) Decode(room []Entry, method Method, src []byte) (entries []Entry, lesson *Lesson, err error) {
	switch method {
	case Mixed, Hasty:
		if _, entries, lesson, ok := m.mix(arithmetic.DecoderOf(src), method, room[:0]); ok {
			return entries, lesson, nil
		}
		return nil, nil, ErrMalformed
	case Zstd:
		plain := plains.Get().(*[MostPlain]byte)
		defer plains.Put(plain)
		if src, err = m.expandZstd(plain[:0], src); err != nil {
			return nil, nil, fmt.Errorf("%w: %w", ErrMalformed, err)
		}
	case Plain:
	}
	if entries, err = parsePlain(room[:0], src, m.latest); err != nil {
		return nil, nil, err
	}
	lesson = lessonOf(method, entries)
	for i, r := range lesson.pages.records {
		if entries[i].Passed() > 0 {
			entries[i].Data = bytes.Clone(entries[i].Data)
		} else {
			entries[i].Data = lesson.pages.data[r.at : r.at+r.length]
		}
	}
	return entries, lesson, nil
}

// Learn takes in a lesson. Both ends must learn the same lessons in the same order.
func (m *Model) Learn(l *Lesson) {
	from := len(m.data)
	if m.learnt++; l.method == Mixed || l.method == Hasty {
		m.add(&l.pages)
		m.train(l)
	} else {
		m.align(l)
	}
	m.opening = m.records[len(m.records)-len(l.numbered)].distance
	for _, e := range l.numbered {
		if e.Delivery != world.Unsequenced {
			m.latest[e.Channel] = e.Number
		}
	}
	m.settle(from, l.method == Mixed)
}

func (m *Model) train(l *Lesson) {
	if m.mixer.counters == nil {
		m.mixer.start()
	}
	for i := range l.clues {
		m.mixer.symbol(nil, &l.clues[i], l.method == Hasty)
	}
	for i := range l.surprises {
		m.mixer.spell(nil, &l.surprises[i], l.method == Hasty)
	}
	m.mixer.grow()
	m.steady, m.surprised = m.steady+l.steady, m.surprised+l.surprised
	for m.steady+m.surprised > 1<<16 {
		m.steady, m.surprised = m.steady/2, m.surprised/2
	}
}

// align adds entries that were not mixed, with the notes that mixing would have left, so that it can take over at any time.
func (m *Model) align(l *Lesson) {
	latest, distance := m.latest, int(m.opening)
	for i, r := range l.pages.records {
		data, from, n := l.pages.data[r.at:r.at+r.length], -1, 0
		h := head{Entry: l.numbered[i], last: i == len(l.numbered)-1, length: len(data)}
		h.exchange(func(b byte) byte { r.head[n], n = b, n+1; return b }, &latest, true)
		// What is sent plain is seldom like anything.
		if distance = min(distance, len(m.records)); l.method != Plain {
			distance = m.resembling(data, distance)
		}
		if distance > 0 {
			from = int(m.records[len(m.records)-distance].at)
		}
		at := len(m.data)
		m.extend(len(data))
		copy(m.data[at:], data)
		r.at, r.distance, r.misses = int32(at), int32(distance), m.annotate(at, len(data), from)
		m.records = append(m.records, r)
	}
}

// annotate notes how some bytes differ from those at another place, which is negative if there is none.
func (m *Model) annotate(at, length, from int) (misses int32) {
	data, fates, steps := m.data[at:at+length], m.fates[at:at+length], m.steps[at:at+length]
	if from < 0 || from >= at {
		for i := range data {
			fates[i], steps[i] = unknownFate, 0
		}
		return int32(length)
	}
	guesses, former := m.data[from:from+length], m.fates[from:from+length]
	for i, value := range data {
		off := value - guesses[i]
		fates[i], steps[i], misses = fateOf(former[i], off), off, misses+int32(bitOf(off != 0))
	}
	return misses
}
