package inspect

import (
	"cmp"
	"fmt"
	"time"

	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

var deliveryNames = [...]string{world.Reliable: "reliable", world.Sequenced: "sequenced", world.Unsequenced: "unsequenced"}

// ledger counts the messages of one direction.
type ledger struct {
	total                                         Row
	channels, types, methods, objects, fragmented tally
}

func (l *ledger) add(m world.Message, is draft.Meaning) {
	size := len(m.Data)
	switch {
	case is.Type != "":
	case size == 0:
		is.Type = "empty"
	default:
		is.Type = fmt.Sprintf("first byte 0x%02x", m.Data[0])
	}
	l.total.add(size)
	l.channels.add(fmt.Sprintf("%d, %s", m.Channel, deliveryNames[m.Delivery]), size)
	l.types.add(is.Type, size)
	name := is.Type
	if is.Method != "" {
		name += " " + is.Method
		row := l.methods.row(name)
		row.add(size)
		row.Example = cmp.Or(row.Example, is.Example)
	}
	if isReliableFragments(m) {
		l.fragmented.add(fmt.Sprintf("%s on channel %d", name, m.Channel), size)
	}
}

// isReliableFragments cannot tell whether the game asked for reliability: ENet's flag is the same either way.
func isReliableFragments(m world.Message) bool {
	return m.Delivery == world.Reliable && len(m.Data) > stockOverhead.Payload
}

func (l *ledger) direction() Direction {
	return Direction{
		Total: l.total, Channels: l.channels.rows(), Types: l.types.rows(),
		Methods: l.methods.rows(), Objects: l.objects.rows(), Fragmented: l.fragmented.rows(),
	}
}

// presence sums the time for which players are connected.
type presence struct {
	connected int
	last      time.Duration
	seconds   float64
}

func (p *presence) see(e recording.Entry) {
	p.seconds += float64(p.connected) * (e.At - p.last).Seconds()
	p.last = e.At
	if e.Kind == recording.Joined {
		p.connected++
	} else if isParting(e) {
		p.connected--
	}
}

// survey fills in where the bytes go. The reader may be nil.
func survey(src source, reader draft.Reader, report *Report) (recording.Header, error) {
	var down, up ledger
	var present presence
	p, err := src.each(func(e recording.Entry) error {
		present.see(e)
		l := &down
		if e.Kind == recording.FromPlayer {
			l = &up
		}
		var is draft.Meaning
		if reader != nil {
			is = reader.Read(eventOf(e), l.objects.add)
		}
		if e.Kind == recording.Joined {
			report.Players++
		} else if !isParting(e) {
			l.add(e.Message, is)
		}
		return nil
	})
	report.Down, report.Up, report.PlayerSeconds = down.direction(), up.direction(), present.seconds
	report.Upstream, report.Listen = settingsOf(p.header.Upstream), settingsOf(p.header.Listen)
	if p.note != "" {
		report.Notes = append(report.Notes, p.note)
	}
	if report.Players == 0 {
		report.Notes = append(report.Notes, "no player joined: players must connect to the address given to relay record, and match the links of its --config if it has one")
	}
	return p.header, err
}
