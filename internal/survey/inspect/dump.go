package inspect

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"time"

	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// The directions of a message.
const (
	down = "down"
	up   = "up"
)

// Filter chooses what is dumped. A field that is zero allows everything.
type Filter struct {
	Players   []uint32
	Channels  []uint
	Direction string // "down" to the player, or "up"
	From, To  time.Duration
}

// Line is one entry of a dump: an event, or else a message.
type Line struct {
	Seconds float64 `json:"seconds"`
	Player  uint32  `json:"player"`
	Event   string  `json:"event,omitempty"`
	*Message
}

// Message is a message of a dump. Decoded may hold any text from the file.
type Message struct {
	Direction string `json:"direction"`
	Channel   uint8  `json:"channel"`
	Delivery  string `json:"delivery"`
	Hex       string `json:"hex"`
	Decoded   string `json:"decoded,omitempty"`
}

// Text returns one line for a terminal.
func (l Line) Text() string {
	what := l.Event
	if m := l.Message; m != nil {
		what = fmt.Sprintf("%-4s channel %d %-11s %5d B  %s", m.Direction, m.Channel, m.Delivery, len(m.Hex)/2, cmp.Or(printable(m.Decoded), m.Hex))
	}
	return fmt.Sprintf("%11.6f player %d %s\n", l.Seconds, l.Player, what)
}

// Dump gives write each entry that passes the filter. The note, fit for a terminal, says why there were none or why they end early.
func Dump(file io.ReaderAt, size int64, o Options, f Filter, write func(Line) error) (note string, err error) {
	src := source{file: file, size: size}
	spell, err := spellerFor(src, o)
	if err != nil {
		return "", err
	}
	note = "the recording holds nothing that matches"
	p, err := src.each(func(e recording.Entry) error {
		if f.To != 0 && e.At > f.To {
			return errEnough
		}
		if len(f.Players) > 0 && !slices.Contains(f.Players, e.Player) {
			return nil
		}
		decoded := spell(eventOf(e)) // even if it is not shown: it may name what later ones refer to
		if !f.shows(e) {
			return nil
		}
		note = ""
		return write(lineOf(e, decoded))
	})
	return printable(cmp.Or(p.note, note)), err
}

// spellerFor prefers a config's own description of the host's messages.
func spellerFor(src source, o Options) (draft.Speller, error) {
	if o.Config != nil && o.Game == "" {
		game, _, err := o.Config.Game.Build()
		if err != nil {
			return nil, err
		}
		if described, ok := game.(interface{ Spell(world.Message) string }); ok {
			return func(e draft.Event) string {
				if e.Kind != draft.FromHost {
					return ""
				}
				return described.Spell(e.Message)
			}, nil
		}
	}
	recognised, err := recognise(src)
	if d := drafterOf(o.gameFor(recognised)); d.NewSpeller != nil {
		return d.NewSpeller(), err
	}
	return func(draft.Event) string { return "" }, err
}

// shows leaves out joining and leaving when a channel or a direction is asked for.
func (f Filter) shows(e recording.Entry) bool {
	direction := directionOf(e)
	return e.At >= f.From && (f.Direction == "" || f.Direction == direction) &&
		(len(f.Channels) == 0 || direction != "" && slices.Contains(f.Channels, uint(e.Message.Channel)))
}

func directionOf(e recording.Entry) string {
	switch e.Kind {
	case recording.FromHost:
		return down
	case recording.FromPlayer:
		return up
	}
	return ""
}

func lineOf(e recording.Entry, decoded string) Line {
	l := Line{Seconds: e.At.Seconds(), Player: e.Player}
	switch m := e.Message; e.Kind {
	case recording.Joined:
		l.Event = fmt.Sprintf("joins with %d channels and data %d", e.Hello.Channels, e.Hello.Data)
	case recording.HostLeft:
		l.Event = fmt.Sprintf("is disconnected by the host with data %d", e.Goodbye)
	case recording.PlayerLeft:
		l.Event = fmt.Sprintf("leaves with data %d", e.Goodbye)
	default:
		l.Message = &Message{Direction: directionOf(e), Channel: m.Channel, Delivery: deliveryNames[m.Delivery], Hex: hex.EncodeToString(m.Data), Decoded: decoded}
	}
	return l
}
