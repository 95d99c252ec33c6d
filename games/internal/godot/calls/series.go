package calls

import (
	"time"

	"snaprelay/games/outline"
	"snaprelay/world"
)

const (
	// mostSeries bounds what an outliner remembers. Beyond it, all start again.
	mostSeries = 1024
	mostParts  = 256
	// partGap is the silence that ends a snapshot without a stamp.
	partGap = 4 * time.Millisecond
	// longestSnapshot ends one with a stamp, which may change less often than the rows.
	longestSnapshot = 50 * time.Millisecond
	// steady is how many messages in a row must have had the same rows before the next is expected to.
	steady = 3
)

// series follows the messages of one rule, sender and node that have tables. A snapshot may take several of them.
type series struct {
	stamps       uint64
	began, heard time.Time
	firstRow     world.Key // of the snapshot's first part
	part         int
	parts        []part
}

// part is the rows that the last message at one place in a snapshot had.
type part struct {
	rows    world.Key // the sum of their keys
	repeats int
}

// placeInSeries gives a message with tables its Kind, and says whether its rows are as they have been.
func (o *Outliner) placeInSeries(now time.Time, kind world.Key, into *outline.Outline) {
	if len(into.Rows) == 0 {
		return
	}
	var stamps uint64
	for i := range o.places {
		if p := &o.places[i]; p.word == wordStamp {
			stamps = stamps*31 + hash(p.bytes(o.data))
		}
	}
	var rows, firstRow world.Key
	for i := range into.Rows {
		rows += into.Rows[i].Key
	}
	if len(o.rows) > 0 {
		id, _, _ := o.rowID(&o.rows[0])
		firstRow = outline.KeyOf(uint64(o.rows[0].table.index), id.value)
	}
	stamped := o.rule.words[wordStamp] > 0
	if o.rule.layout != nil {
		stamp, ticked, first := o.packedMarks()
		stamps, stamped, firstRow = stamps*31+stamp, stamped || ticked, first
	}
	s := o.series[kind]
	if s == nil {
		if len(o.series) >= mostSeries {
			clear(o.series)
		}
		s = new(series)
		o.series[kind] = s
	}
	// Rows that go by their index begin alike in every part, so there only a stamp tells.
	others := firstRow != s.firstRow
	soon := now.Sub(s.heard) < partGap || stamped && others && now.Sub(s.began) < longestSnapshot
	if len(s.parts) > 0 && stamps == s.stamps && soon && (stamped || others) {
		s.part = min(s.part+1, mostParts-1)
	} else {
		s.part, s.firstRow, s.began = 0, firstRow, now
	}
	if s.stamps, s.heard = stamps, now; s.part >= len(s.parts) {
		s.parts = append(s.parts, make([]part, s.part+1-len(s.parts))...)
	}
	p := &s.parts[s.part]
	if p.repeats++; p.rows != rows {
		*p = part{rows: rows}
	}
	into.Kind, into.Replaceable = uint64(outline.KeyOf(uint64(kind), uint64(s.part))), p.repeats >= steady && o.misfits == 0
	if o.rule.layout == nil || !o.rule.layout.Names() {
		o.separateParts(s.part, into)
	}
}

// separateParts keeps the rows that have no id apart from those at the same place in another part.
func (o *Outliner) separateParts(part int, into *outline.Outline) {
	for i, next := 0, 0; part > 0 && i < len(into.Rows); i++ {
		r, byPlace := &into.Rows[i], true
		if next < len(o.rows) && int(o.rows[next].start) == r.Start {
			id, _ := o.idOf(&o.rows[next])
			byPlace, next = id == nil && o.rows[next].table.takesIDs(), next+1
		}
		if byPlace {
			r.Key = outline.KeyOf(uint64(r.Key), uint64(part))
		}
	}
}
