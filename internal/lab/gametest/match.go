package gametest

import (
	"bytes"
	"math"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/catalog"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

const (
	tableLimit = 64
	step       = 5 * time.Millisecond
	// companion is an object that moves in every round, so that there are rounds.
	companion = 1
)

// end is one end of a link without delay.
type end struct {
	adapters.Conn
	inbox     []world.Message
	send      func(world.Message)
	delivered uint64
}

func (*end) Hello() adapters.Hello { return adapters.Hello{Data: 77, Channels: 3} }
func (*end) Overhead() world.Overhead {
	return world.Overhead{Datagram: 32, Message: 8, Piece: 24, Payload: 1200}
}
func (*end) Flush()                  {}
func (e *end) Stats() adapters.Stats { return adapters.Stats{Delivered: e.delivered} }

func (e *end) Send(m world.Message) error {
	m.Data = bytes.Clone(m.Data)
	e.send(m)
	return nil
}

func (e *end) Receive(into []world.Message) ([]world.Message, error) {
	into, e.inbox = append(into, e.inbox...), nil
	return into, nil
}

// match is a scripted host, a player's loop and a client that keeps the last state of each object, on virtual time.
type match struct {
	*testing.T
	Subject
	loop              pipeline.Stepper
	host, relay, near *end // the loop's two connections, and the client's
	client            adapters.Conn
	now               time.Time
	round             int

	stalled  bool // reliable messages are on their way, and others overtake them
	underWay []world.Message
	// reliableState has the host's snapshots arrive as large ones do.
	reliableState bool
	shown         map[int]float32
}

func (s Subject) build(t *testing.T) games.Game {
	game, err := catalog.New(s.Game, s.Settings)
	if err != nil {
		t.Fatal(err)
	}
	return game
}

func start(t *testing.T, s Subject, frames bool) *match {
	m := &match{T: t, Subject: s, now: time.Now(), shown: map[int]float32{}}
	m.host, m.relay = &end{send: func(world.Message) {}}, &end{send: m.carry}
	m.near = &end{send: func(ack world.Message) { m.relay.inbox = append(m.relay.inbox, ack) }}
	cfg, err := conf.Load("", conf.Overrides{Upstream: "127.0.0.1:7777", Listen: "127.0.0.1:7778"})
	m.must(err)
	options := pipeline.Options{Game: s.build(t), Shaping: cfg.Listen[0].Shaping, Policy: cfg.Listen[0].Policy, Limits: cfg.Limits}
	if options.Limits.Objects = tableLimit; frames {
		options.Frames = pipeline.FrameSettings(options.Game, options.Policy)
	}

	m.client, err = rebuild.Wrap(m.near, tunnel.Welcome{Game: s.Game, Settings: s.Settings, Frames: options.Frames}, m.must)
	m.must(err)
	m.loop, err = pipeline.NewStepper(m.now, m.relay, m.host, options)
	m.must(err)
	t.Cleanup(m.loop.Close)
	m.say(s.Opening...)
	m.say(s.Spawn(companion))
	m.play(200 * time.Millisecond)
	return m
}

func (m *match) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *match) carry(message world.Message) {
	if message.Delivery == world.Reliable {
		m.underWay = append(m.underWay, message)
	} else {
		m.near.inbox = append(m.near.inbox, message)
	}
}

func (m *match) say(messages ...world.Message) { m.host.inbox = append(m.host.inbox, messages...) }

// play has the host list some rows in each round, for a while.
func (m *match) play(d time.Duration, rows ...Row) {
	m.Helper()
	for range d / Period {
		m.round++
		for _, state := range m.State(m.round, append([]Row{{companion, float32(m.round % 100)}}, rows...)) {
			if m.reliableState {
				state.Delivery = world.Reliable
			}
			m.say(state)
		}
		for range Period / step {
			m.turn()
		}
	}
}

func (m *match) turn() {
	m.Helper()
	_, err := m.loop.Turn(m.now)
	m.must(err)
	if !m.stalled {
		m.relay.delivered += uint64(len(m.underWay))
		m.near.inbox, m.underWay = append(m.near.inbox, m.underWay...), nil
	}
	arrived, err := m.client.Receive(nil)
	m.must(err)
	for _, message := range arrived {
		for _, row := range m.Read(message) {
			m.shown[row.ID] = row.X
		}
	}
	m.now = m.now.Add(step)
}

// shows checks the last state that the client has had for an object since the last check of it.
func (m *match) shows(row Row, when string) {
	m.Helper()
	if x, ok := m.shown[row.ID]; !ok || math.Abs(float64(x-row.X)) > 0.01 {
		m.Fatalf("%s, object %d is at %v (has a state: %v), want %v", when, row.ID, x, ok, row.X)
	}
	delete(m.shown, row.ID)
}

func (m *match) showsNothing(id int, when string) {
	m.Helper()
	if x, ok := m.shown[id]; ok {
		m.Fatalf("%s, the client got a state that puts object %d at %v", when, id, x)
	}
}
