package lossless

import (
	"sync"
)

// Lesson is what a model can learn from one bundle.
type Lesson struct {
	// Work measures what coding it took, and about what learning it will, in units of a few nanoseconds.
	Work int

	method            Method
	pages             pages
	numbered          []Entry // without their data
	clues, surprises  []clue
	steady, surprised int32
}

var lessons = sync.Pool{New: func() any { return new(Lesson) }}

func newLesson() *Lesson { return lessons.Get().(*Lesson) }

// Free gives up a lesson, and with it the data of the entries that were decoded. It may be nil.
func (l *Lesson) Free() {
	if l != nil {
		l.pages.truncate(0, 0)
		*l = Lesson{pages: l.pages, numbered: l.numbered[:0], clues: l.clues[:0], surprises: l.surprises[:0]}
		lessons.Put(l)
	}
}

const perLesson, perEntry, perClue = 256, 64, 16

// Size is about the bytes that a lesson holds. It is the same at both ends.
func (l *Lesson) Size() int {
	return perLesson + len(l.pages.data) + 2*len(l.pages.fates) + perEntry*len(l.numbered) + perClue*(len(l.clues)+len(l.surprises))
}

// Compact returns the lesson in a form fit to keep, and may Free this one: its room may be that of a far larger bundle of any connection.
func (l *Lesson) Compact() *Lesson {
	room := cap(l.pages.data) + 2*cap(l.pages.fates) + perEntry*cap(l.numbered) + perClue*(cap(l.clues)+cap(l.surprises))
	if room <= 2*l.Size()+4*perLesson {
		return l
	}
	c := *l
	c.pages, c.numbered, c.clues, c.surprises = l.pages.clone(), withRoom(l.numbered, len(l.numbered)), withRoom(l.clues, len(l.clues)), withRoom(l.surprises, len(l.surprises))
	l.Free()
	return &c
}

// take copies the end of some pages. With point, the data of entries that have none yet then lies in the lesson.
func (l *Lesson) take(from *pages, bytes, records int, entries []Entry, point bool) {
	p := &l.pages
	p.data, p.fates, p.steps = append(p.data, from.data[bytes:]...), append(p.fates, from.fates[bytes:]...), append(p.steps, from.steps[bytes:]...)
	p.records = append(p.records, from.records[records:]...)
	p.move(0, -bytes)
	for i, r := range p.records {
		if l.note(entries[i]); point && entries[i].Data == nil {
			entries[i].Data = p.data[r.at : r.at+r.length]
		}
	}
}

func (l *Lesson) note(e Entry) {
	e.Data = nil
	l.numbered = append(l.numbered, e)
}

// lessonOf returns the lesson of a bundle that was not mixed.
func lessonOf(method Method, entries []Entry) *Lesson {
	l := newLesson()
	if l.method = method; method == Zstd { // learning it searches for each entry's reference
		l.Work = entryWork * len(entries)
	}
	for _, e := range entries {
		data := e.learnt()
		l.pages.records = append(l.pages.records, record{at: int32(len(l.pages.data)), length: int32(len(data))})
		l.pages.data = append(l.pages.data, data...)
		l.note(e)
	}
	return l
}
