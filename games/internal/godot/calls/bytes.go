package calls

import (
	"errors"
	"fmt"
	"math"

	"snaprelay/games/internal/fields"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// compileLayout gives a rule the description of its argument of bytes.
func (r *rule) compileLayout(l *fields.Layout) error {
	switch {
	case l == nil:
		return nil
	case r.purpose != forState:
		return errors.New("only state can have a layout")
	case r.words[wordBytes] != 1 || len(r.tables) > 0:
		return errors.New(`a layout needs the word bytes once, and no "..."`)
	}
	var mistakes []fields.Mistake
	if r.layout, mistakes = l.Compile(); len(mistakes) > 0 {
		return fmt.Errorf("layout.%w", mistakes[0])
	}
	return nil
}

// outlineBytes adds the rows within the argument of bytes, between those of the other arguments.
func (o *Outliner) outlineBytes(kind world.Key, outer outline.Row, into *outline.Outline) error {
	p := o.places.find(wordBytes)
	start, end := p.at, p.end
	if p.at > p.start { // its length comes first, and padding after it
		end = p.at + int32(len(p.text(o.data)))
	}
	if recognised, err := o.packed.Read(o.rule.layout, o.data[:end], int(start), fields.WithData); !recognised || err != nil {
		return err
	}
	own, hasOwn := o.own[o.rule.kind]
	o.packed.Forget()
	between := o.stretches(kind, outer, into)
	between.upTo(p.start)
	o.packed.Outline(into, kind, func(row *outline.Row, record *fields.Record) {
		row.Key, row.Traits = outline.KeyOf(keyRow, uint64(kind), record.ID), outer.Traits
		row.Traits.ID = record.ID
		row.Own = outer.Own || record.Named && (hasOwn && own == digest{value: record.ID} || o.self != 0 && record.ID == uint64(o.self))
	})
	between.upTo(int32(len(o.data)))
	return nil
}

// packedMarks returns what tells the messages of a snapshot in bytes apart.
func (o *Outliner) packedMarks() (stamp uint64, stamped bool, firstRow world.Key) {
	stamp, _, stamped = o.packed.Number(fields.Tick)
	if seconds, timed := o.packed.Time(); timed {
		stamp, stamped = math.Float64bits(seconds), true
	}
	if len(o.packed.Records) > 0 {
		firstRow = outline.KeyOf(o.packed.Records[0].ID)
	}
	return stamp, stamped, firstRow
}
