package motion

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"snaprelay/games/outline"
	"snaprelay/world"
)

// KeyMask is the part of a row's key that counts. JSON carries that much exactly.
const KeyMask = 1<<53 - 1

// Row is one row of the game's messages, as it goes on from one to the next.
type Row struct {
	Key world.Key
	// Newest is the last message that had it, and Interval about how long it is between two.
	Newest   *Message
	Interval time.Duration
	// Object is for the caller.
	Object *world.Object

	id        uint32
	forgotten bool
	recipe    *recipe
	piece     *Piece // in Newest
	given     []byte // what that piece was made from
	largest   int
	// time is when it was last sent, and step how long that was after the time before.
	time, step uint32
	sentAt     time.Time
	moment     uint64 // the last in which it was counted
}

// Message is one of the host's, taken apart.
type Message struct {
	Channel  uint8
	Delivery world.Delivery
	At       time.Time
	Size     int
	Pieces   []Piece
	// Lost says that its packet, or one that went ahead of it, has not arrived.
	Lost bool

	stays bool
	time  uint32
}

// Piece is a row, or the bytes between two, in one message.
type Piece struct {
	Row *Row
	// Outlined is its place among the outline's rows, or -1.
	Outlined int
	// Moved says that its motion differs from that of the row's last piece.
	Moved bool
	// Since is the time since that piece, or zero for the row's first.
	Since time.Duration

	shape  *shape
	exact  []byte
	sample []int32
	mode   mode
	own    bool
}

// HasMotion reports whether any of the piece's numbers is motion.
func (p *Piece) HasMotion() bool { return p.shape.moving > 0 }

// Numbers returns how many are.
func (p *Piece) Numbers() int { return p.shape.moving }

func (p *Piece) omissible() bool { return p.HasMotion() && !p.own }

var errOutline = errors.New("the rows of an outline overlap, or its values lie outside them")

// Take takes a message apart. After an error the message must travel as it is.
func (e *Encoder) Take(now time.Time, m world.Message, o *outline.Outline) (*Message, error) {
	if err := e.admit(m, o); err != nil {
		return nil, err
	}
	taken := &Message{Channel: m.Channel, Delivery: o.Delivery, At: now, Size: len(m.Data), stays: m.StaysUnreliable}
	pieces, numbers, end := len(o.Rows), 0, 0
	for i := range o.Rows {
		row := &o.Rows[i]
		inRow := 0
		for _, v := range row.Values {
			if inRow += max(int(v.Count), basisNumbers*count(v.Meaning == outline.Basis)); !v.Fits(row.End - row.Start) {
				return nil, errOutline
			}
		}
		if row.Start < end || row.End < row.Start || row.End > len(m.Data) || inRow > mostNumbers {
			return nil, errOutline
		}
		pieces, numbers, end = pieces+count(row.Start > end), numbers+inRow, row.End
	}
	if pieces += count(end < len(m.Data)); len(e.rows)+pieces > mostRows && len(e.rows)+e.strangers(o)+pieces-len(o.Rows) > mostRows || pieces > mostRows {
		return nil, fmt.Errorf("there are more than %d rows", mostRows)
	}
	taken.Pieces, e.arena, end = make([]Piece, 0, pieces), make([]int32, numbers), 0
	gaps := uint64(0)
	between := func(until int) {
		if until > end {
			gaps++
			e.add(taken, &outline.Row{Key: outline.KeyOf(o.Kind, gaps, 0)}, m.Data[end:until], -1)
		}
	}
	for i := range o.Rows {
		row := &o.Rows[i]
		between(row.Start)
		e.add(taken, row, m.Data[row.Start:row.End], i)
		end = row.End
	}
	gaps = mostRows // so that the tail keeps its key
	between(len(m.Data))
	return taken, nil
}

func (e *Encoder) strangers(o *outline.Outline) (n int) {
	for i := range o.Rows {
		n += count(e.rows[o.Rows[i].Key&KeyMask] == nil)
	}
	return n
}

func (e *Encoder) admit(m world.Message, o *outline.Outline) error {
	switch {
	case len(m.Data) > largestMessage:
		return fmt.Errorf("a message of state has %d bytes; the limit is %d", len(m.Data), largestMessage)
	case e.held() > mostHeld/4:
		return fmt.Errorf("the rows take more than %d bytes", mostHeld/4)
	case o.Delivery != world.Reliable || e.ordered[m.Channel] != nil:
	case len(e.ordered) == mostStreams:
		return fmt.Errorf("reliable state comes on more than %d channels", mostStreams)
	default:
		e.ordered[m.Channel] = newStream()
	}
	return nil
}

func (e *Encoder) add(m *Message, outlined *outline.Row, data []byte, index int) {
	r := e.row(outlined.Key & KeyMask)
	var since time.Duration
	if r.Newest != nil && r.Newest != m {
		since = max(m.At.Sub(r.Newest.At), 1)
		r.noteInterval(since)
	}
	tolerance := e.tolerance
	if outlined.Own {
		tolerance = world.Deviation{}
	}
	last, former := r.piece, r.recipe
	r.recipe = e.recipeFor(former, outlined.Values, tolerance)
	p := Piece{Row: r, Outlined: index, Since: since, mode: modeCoded, own: outlined.Own}
	if last != nil && r.recipe == former && bytes.Equal(r.given, data) {
		p.shape, p.exact, p.sample = last.shape, last.exact, e.sample(last.shape)
		copy(p.sample, last.sample)
	} else {
		e.split(&p, data)
		p.Moved = last == nil || last.shape.signature != p.shape.signature || !slices.Equal(last.sample[:p.shape.moving], p.sample[:p.shape.moving])
		r.given = append(r.given[:0], data...)
	}
	m.Pieces = append(m.Pieces, p)
	r.Newest, r.piece = m, &m.Pieces[len(m.Pieces)-1]
	if growth := len(data) - r.largest; growth > 0 {
		r.largest, e.rowBytes = len(data), e.rowBytes+growth
	}
}

func (r *Row) noteInterval(interval time.Duration) {
	const shortPause = 250 * time.Millisecond // a longer one counts for little
	if r.Interval == 0 {
		r.Interval = max(interval, time.Millisecond)
	}
	r.Interval += (min(interval, max(4*r.Interval, shortPause)) - r.Interval) / 8
}

func (e *Encoder) sample(s *shape) []int32 {
	sample := e.arena[:len(s.numbers):len(s.numbers)]
	e.arena = e.arena[len(sample):]
	return sample
}

// split makes a sample and exact bytes of a row.
func (e *Encoder) split(p *Piece, data []byte) {
	r := p.Row
	p.shape = r.recipe.shape
	for exact := meaningSet(0); ; {
		failed := p.shape.read(data, e.arena)
		if failed == 0 {
			break
		}
		exact |= failed
		p.shape = shapeFor(e.shapes, r.recipe.values, r.recipe.tolerance, exact)
	}
	p.sample, e.blanked = e.sample(p.shape), append(e.blanked[:0], data...)
	if p.shape.blank(e.blanked); r.piece != nil && bytes.Equal(r.piece.exact, e.blanked) {
		p.exact = r.piece.exact
	} else {
		p.exact = bytes.Clone(e.blanked)
	}
}

// recipeFor tries the row's last recipe, and then those that were made lately.
func (e *Encoder) recipeFor(last *recipe, values []outline.Value, tolerance world.Deviation) *recipe {
	suits := func(r *recipe) bool { return r != nil && r.tolerance == tolerance && slices.Equal(r.values, values) }
	if suits(last) {
		return last
	}
	if i := slices.IndexFunc(e.recipes[:], suits); i >= 0 {
		return e.recipes[i]
	}
	copy(e.recipes[1:], e.recipes[:])
	e.recipes[0] = &recipe{slices.Clone(values), tolerance, shapeFor(e.shapes, values, tolerance, 0)}
	return e.recipes[0]
}

func (e *Encoder) row(key world.Key) *Row {
	r := e.rows[key]
	if r != nil {
		return r
	}
	r = &Row{Key: key, id: uint32(len(e.rows))}
	if last := len(e.free) - 1; last >= 0 {
		r.id, e.free = e.free[last], e.free[:last]
	}
	e.rows[key] = r
	return r
}

// Forget drops the rows that the host is done with, and lets others have their ids.
func (e *Encoder) Forget(done func(*Row) bool) {
	had := len(e.free)
	for key, r := range e.rows {
		if done(r) {
			delete(e.rows, key)
			e.free, e.rowBytes, r.forgotten = append(e.free, r.id), e.rowBytes-r.largest, true
			r.Newest, r.piece, r.given = nil, nil, nil
		}
	}
	slices.Sort(e.free[had:]) // a map has no order, and the output should
	slices.Reverse(e.free[had:])
}

// Rows returns how many rows there are.
func (e *Encoder) Rows() int { return len(e.rows) }
