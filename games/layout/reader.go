package layout

import (
	"cmp"
	"slices"

	"snaprelay/games/internal/fields"
	"snaprelay/world"
)

// Kind is what a layout takes a message for.
type Kind string

// The kinds of message.
const (
	Other   Kind = "other" // the layout does not describe it
	State   Kind = "snapshot"
	Welcome Kind = "welcome"
	Spawn   Kind = "spawn"
	Despawn Kind = "despawn"
)

// Reading is what a layout makes of a message.
type Reading struct {
	Kind    Kind
	Records []Record // of a snapshot
}

// Record is the place of one object's state in a snapshot.
type Record struct {
	ID           uint64 // or its index, if it has none
	Offset, Size int
}

// Check reads a message from the host. An error is a *Mismatch, and comes with
// the kind that the message was recognised as and the records before the fault.
// A batch is a snapshot if it holds one, and has the records of all.
func (g *Game) Check(m world.Message) (Reading, error) {
	r, reading := reader{Game: g}, Reading{Kind: Other}
	_, err := r.read(&m, func(part *message, _ error) {
		if reading.Kind != State && part.kind != Other {
			reading.Kind = part.kind
		}
		for _, record := range r.Records {
			start, end := record.Span()
			reading.Records = append(reading.Records, Record{record.ID, start, end - start})
		}
	})
	return reading, err
}

// message is a compiled Snapshot or Notice.
type message struct {
	*fields.Format
	kind     Kind
	channel  uint8
	index    int // among the snapshots
	reliable bool
}

// reader takes packets apart.
type reader struct {
	*Game
	fields.Reader
}

// read calls visit while the fields.Reader describes each message of a packet, with its fault if it has one.
// It reports whether the layout describes all that the packet holds.
func (r *reader) read(m *world.Message, visit func(*message, error)) (described bool, _ error) {
	at, ending := 0, fields.WithData
	if batch := r.batchOn(m.Channel); batch != nil {
		if recognised, err := r.Read(batch.Format, m.Data, 0, fields.Anywhere); !recognised {
			return false, nil
		} else if visit(batch, err); err != nil {
			return false, err
		}
		at, ending = r.End, fields.Anywhere
	}
	for parts := 0; at < len(m.Data); parts++ {
		part, err := r.recognise(m, at, ending)
		if part == nil || parts == mostParts {
			return false, nil
		}
		if visit(part, err); err != nil || ending == fields.WithData || r.End == at {
			return err == nil && r.End > at, err
		}
		at = r.End
	}
	return true, nil
}

func (g *Game) batchOn(channel uint8) *message {
	if i := slices.IndexFunc(g.batches, func(b message) bool { return b.channel == channel }); i >= 0 {
		return &g.batches[i]
	}
	return nil
}

// recognise reads the first kind of message that is recognised. A snapshot that then departs may yet be a later kind.
func (r *reader) recognise(m *world.Message, at int, ending fields.Ending) (*message, error) {
	var nearest *message
	for i := range r.messages {
		if kind := &r.messages[i]; kind.channel == m.Channel {
			recognised, err := r.Read(kind.Format, m.Data, at, ending)
			if recognised && (err == nil || kind.kind != State) {
				return kind, err
			} else if recognised {
				nearest = cmp.Or(nearest, kind)
			}
		}
	}
	if nearest == nil {
		return nil, nil
	}
	_, err := r.Read(nearest.Format, m.Data, at, ending)
	return nearest, err
}

// isSnapshot reads data as the first kind of snapshot.
func (r *reader) isSnapshot(data []byte) bool {
	recognised, err := r.Read(r.snapshot.Format, data, 0, fields.WithData)
	return recognised && err == nil
}

// optional is a number that the host may not have given.
type optional struct {
	value uint64
	known bool
}

func (o optional) is(value uint64) bool { return o.known && o.value == value }

func (r *reader) number(role fields.Role) optional {
	value, _, known := r.Number(role)
	return optional{value, known}
}
