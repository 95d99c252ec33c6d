package layout

import (
	"fmt"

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
	ID           uint64
	Offset, Size int
}

// Check reads a message from the host. An error is a *Mismatch, and comes with
// the kind that the message was recognised as and the records before the fault.
func (g *Game) Check(m world.Message) (Reading, error) {
	r := reader{Game: g}
	kind, err := r.read(&m)
	return Reading{kind, r.records}, err
}

// notice is a compiled Notice.
type notice struct {
	program
	kind    Kind
	channel uint8
}

// reader takes messages apart. Its fields describe the last one.
type reader struct {
	*Game
	notice     *notice
	head       cells // of a notice, or a snapshot's header
	body       cells
	headerSize int
	records    []Record
}

func (r *reader) read(m *world.Message) (Kind, error) {
	r.records = r.records[:0]
	for i := range r.notices {
		n := &r.notices[i]
		if n.channel != m.Channel {
			continue
		}
		if _, failed := n.scan(&r.head, m.Data, 0); failed < 0 {
			r.notice = n
			return n.kind, nil
		} else if failed > n.lastMark {
			return n.kind, n.explain(&r.head, m.Data, failed, string(n.kind))
		}
	}
	if m.Channel != r.channel || len(m.Data) == 0 {
		return Other, nil
	}
	return r.snapshot(m.Data)
}

func (r *reader) snapshot(data []byte) (Kind, error) {
	r.records = r.records[:0]
	at, failed := r.header.scan(&r.head, data, 0)
	if failed > r.header.lastMark {
		return State, r.header.explain(&r.head, data, failed, "snapshot.header")
	} else if failed >= 0 {
		return Other, nil
	}
	r.headerSize = at
	count := r.header.find(&r.head, roleCount)
	for at < len(data) {
		n := len(r.records)
		if count != nil && uint64(n) == count.value {
			return State, r.miscount(count, fmt.Sprintf("%d bytes follow that many records, from byte %d", len(data)-at, at))
		}
		if n == maxCount {
			return State, &Mismatch{recordName(n), at, fmt.Sprintf("a snapshot may have at most %d records", maxCount)}
		}
		end, failed := r.record.scan(&r.body, data, at)
		if failed >= 0 {
			if n == 0 && r.header.lastMark < 0 && failed <= r.record.lastMark {
				return Other, nil
			}
			return State, r.record.explain(&r.body, data, failed, recordName(n))
		}
		r.records = append(r.records, Record{r.body[r.record.byRole[roleID]].value, at, end - at})
		at = end
	}
	if count != nil && uint64(len(r.records)) != count.value {
		return State, r.miscount(count, fmt.Sprintf("the message holds %d records", len(r.records)))
	}
	return State, nil
}

func recordName(n int) string { return fmt.Sprintf("snapshot.record[%d]", n) }

func (r *reader) miscount(count *cell, found string) *Mismatch {
	name := r.header.steps[r.header.byRole[roleCount]].name
	return &Mismatch{"snapshot.header." + name, count.start, fmt.Sprintf("is %d, but %s", int64(count.value), found)}
}
