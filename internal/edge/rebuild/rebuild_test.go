package rebuild

import (
	"bytes"
	"strings"
	"testing"

	"snaprelay/adapters"
	"snaprelay/frame"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

var settings = frame.Settings{TickRate: 60}

// scripted is a connection on which the test decides what arrives.
type scripted struct {
	adapters.Conn
	arrived, sent []world.Message
}

func (s *scripted) Receive(into []world.Message) ([]world.Message, error) {
	into, s.arrived = append(into, s.arrived...), nil
	return into, nil
}

func (s *scripted) Send(m world.Message) error {
	m.Data = bytes.Clone(m.Data)
	s.sent = append(s.sent, m)
	return nil
}

func (*scripted) Flush()                {}
func (*scripted) Stats() adapters.Stats { return adapters.Stats{} }

func TestFramesBecomePartsAndAreAcknowledged(t *testing.T) {
	const rounds = 2*ackEvery + 1
	table := world.NewTable(1, func(world.Traits) world.Treatment { return world.DefaultTreatment() })
	sender, _ := frame.NewSender(settings, table)
	event, damaged := world.Message{Data: []byte("event"), Channel: 1}, world.Message{Data: []byte("damaged"), Channel: frame.Channel}
	inner := &scripted{arrived: []world.Message{event, damaged, damaged}}
	for tick := range uint32(rounds) {
		table.Advance(&world.Stamp{Tick: tick, HasTick: true, Header: make([]byte, 6)}, true)
		sender.Open(world.Room{Bytes: 1100})
		sender.Lead(true)
		m := sender.Seal(nil)[0]
		m.Data = bytes.Clone(m.Data)
		inner.arrived = append(inner.arrived, m, m)
	}

	reports := 0
	conn, err := Wrap(inner, tunnel.Welcome{Game: "tessera", Frames: &settings}, func(error) { reports++ })
	if err != nil {
		t.Fatal(err)
	}
	messages, _ := conn.Receive(nil)
	if len(messages) != 1+rounds || !bytes.Equal(messages[0].Data, event.Data) {
		t.Fatalf("%d messages: %v", len(messages), messages)
	}
	for tick, m := range messages[1:] {
		if header, _, err := wire.ParseSnapshot(m.Data, nil); err != nil || header.Tick != uint32(tick) {
			t.Errorf("message %d: %+v, %v", tick, header, err)
		}
	}
	if dropped := conn.Stats().Discarded; dropped != 2 || reports != 1 || len(inner.sent) != 3 {
		t.Errorf("%d dropped, %d reports and %d acknowledgements", dropped, reports, len(inner.sent))
	}
	for _, ack := range inner.sent {
		if ack.Channel != frame.Channel || !sender.Acknowledge(ack.Data) {
			t.Errorf("not an acknowledgement: %+v", ack)
		}
	}
}

func TestAWelcomeThatCannotBeServedNamesTheCause(t *testing.T) {
	for cause, welcome := range map[string]tunnel.Welcome{
		`"chess"`:   {Game: "chess", Frames: &settings},
		"tick rate": {Game: "tessera", Frames: &frame.Settings{}},
	} {
		if _, err := Wrap(&scripted{}, welcome, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

func TestWithoutFramesTheConnectionIsLeftAsItIs(t *testing.T) {
	inner := &scripted{}
	if conn, err := Wrap(inner, tunnel.Welcome{Game: "chess"}, nil); err != nil || conn != adapters.Conn(inner) {
		t.Errorf("%T, %v", conn, err)
	}
}
