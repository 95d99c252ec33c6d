package integration

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/rangecoder"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	interval = 3
	// freshRounds is the most that a state may lag the host and still count as fresh: half a second.
	freshRounds = 10
)

// tolerance is the relay's default.
var tolerance = world.Deviation{Position: 0.001, Rotation: 0.5 * math.Pi / 180}

// match is one player of a scripted Tessera host. The client's end feeds a stand-in for the stock client.
type match struct {
	player
	t    testing.TB
	view *sim.Client
	tick atomic.Uint32 // of the host's newest snapshot

	virtual bool

	// These two may be changed before play.
	period time.Duration
	encode func(wire.Header, ...wire.Record) []byte

	mu      sync.Mutex
	script  script
	last    []wire.Record // the newest snapshot's
	arrived []arrival
}

// arrival is a message as the client got it.
type arrival struct {
	world.Message
	plain    []byte // taken out of its compressed frame, if it had one
	hostTick uint32 // when it arrived
	header   wire.Header
	records  []wire.Record
	err      error
}

func (a arrival) is(messageType byte) bool { return len(a.plain) > 0 && a.plain[0] == messageType }
func (a arrival) isState() bool            { return a.is(wire.TypeSnapshot) || a.is(wire.TypePart) }
func (a arrival) lag() int                 { return int(a.hostTick-a.header.Tick) / interval }

func (a arrival) record(id uint32) wire.Encoded {
	for _, r := range a.records {
		if r.ID == id {
			return r.Encoded
		}
	}
	return nil
}

// seat connects a client, to whom the host has said nothing yet.
func (r *rig) seat(l netem.Link) *match {
	r.t.Helper()
	m := seated(r.t, r.join(l))
	m.virtual = r.route.virtual
	return m
}

func seated(t testing.TB, p player) *match {
	coder := new(rangecoder.Coder)
	m := &match{player: p, t: t, view: sim.NewClient(), period: interval * time.Second / sim.TickRate, encode: snapshot}
	m.client.observe(func(message world.Message) { m.take(message, coder) })
	t.Cleanup(func() {
		m.client.observe(nil)
		coder.Close()
	})
	return m
}

// enter seats a client, and waits until it has its Welcome and its own object.
func (r *rig) enter(l netem.Link) *match {
	r.t.Helper()
	m := r.seat(l)
	m.announce(welcome, wire.Spawn{ID: avatar, Owner: welcome.Client, Prefab: "Player", Pose: poseAt(0)})
	await(r.t, "the client has its own object", func() bool { return m.view.Has(avatar) })
	return m
}

func (m *match) take(message world.Message, coder wire.Coder) {
	a := arrival{Message: message, plain: message.Data, hostTick: m.tick.Load()}
	if a.is(wire.TypeCompressed) {
		a.plain, a.err = wire.Expand(nil, coder, a.Data)
	}
	if a.isState() {
		a.header, a.records, a.err = wire.ParseSnapshot(a.plain, nil)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.view.Handle(a.plain)
	if custom, err := wire.ParseCustom(a.plain); err == nil && (custom.Sub == 240 || custom.Sub == 251) {
		m.view.Place(fragment) // the game's own code does this in a real client
	}
	m.arrived = append(m.arrived, a)
}

// announce sends reliable messages from the host.
func (m *match) announce(messages ...interface{ Append([]byte) []byte }) {
	for _, message := range messages {
		m.host.send(reliable(message.Append(nil)))
	}
}

// play makes the host follow a script from the next round on, and gives the client the scene objects that it starts with.
func (m *match) play(s script) {
	for _, r := range s(m.tick.Load()) {
		if wire.ClassOf(r.ID) == wire.Scene {
			m.view.Place(r.ID)
		}
	}
	m.follow(s)
}

// follow is play, but leaves the client's scene as it is.
func (m *match) follow(s script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.script == nil {
		inBackground(m.t, m.sendRounds)
	}
	m.script = s
}

func (m *match) sendRounds(ctx context.Context) {
	ticker := time.NewTicker(m.period)
	defer ticker.Stop()
	for ; ctx.Err() == nil; <-ticker.C {
		m.mu.Lock()
		tick := m.tick.Add(interval)
		records := m.script(tick)
		m.last = records
		m.mu.Unlock()
		m.host.send(unreliable(m.encode(headerAt(tick), records...)))
	}
}

// mention lists records for three rounds and then nothing, as a host does after one change.
func (m *match) mention(records ...wire.Record) {
	m.follow(repeatThenOmit(records))
	m.awaitRounds(hostRepeats + 1)
}

// settle stops the world as it is, and waits until the client shows all of it.
func (m *match) settle() {
	m.t.Helper()
	m.mu.Lock()
	final := m.last
	m.script = repeatThenOmit(final)
	m.mu.Unlock()
	m.awaitRounds(hostRepeats + 1)
	m.awaitShown(where(final, func(r wire.Record) bool { return r.ID != avatar })...)
}

// awaitRounds waits until the client hears of a tick that is n rounds past the host's present one.
func (m *match) awaitRounds(n int) {
	m.t.Helper()
	tick := m.tick.Load() + uint32(n*interval)
	await(m.t, fmt.Sprintf("the client hears of tick %d", tick), func() bool {
		all := m.arrivals()
		return slices.ContainsFunc(all[max(0, len(all)-100):], func(a arrival) bool { return a.header.Tick >= tick })
	})
}

// shows reports whether the client will leave an object at a record's pose, once it has stopped extrapolating.
func (m *match) shows(r wire.Record) bool {
	pose, ok := m.view.Shown(r.ID, float64(m.tick.Load()+2*interval))
	return ok && pose.Deviation(r.Body().Pose).Within(tolerance)
}

func (m *match) awaitShown(records ...wire.Record) {
	m.t.Helper()
	for _, r := range records {
		if !m.shows(r) {
			await(m.t, fmt.Sprintf("the client shows object %#x at %v", r.ID, r.Body().Position), func() bool { return m.shows(r) })
		}
	}
}

func (m *match) arrivals() []arrival {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clip(m.arrived)
}

func (m *match) states() []arrival { return where(m.arrivals(), arrival.isState) }

// updates returns the messages that had a record of one object.
func (m *match) updates(id uint32) []arrival {
	return where(m.arrivals(), func(a arrival) bool { return a.record(id) != nil })
}

func (m *match) events() (events []world.Message) {
	for _, a := range m.arrivals() {
		if a.is(wire.TypeCustom) {
			events = append(events, a.Message)
		}
	}
	return events
}

// expectSmallParts checks that all state came as parts that fit a packet and can be read alone.
func (m *match) expectSmallParts() {
	m.t.Helper()
	states := m.states()
	if len(states) == 0 {
		m.t.Fatal("no state arrived")
	}
	for _, a := range states {
		if !a.is(wire.TypePart) || a.err != nil || len(a.Data) > shaping.DefaultPacketBytes {
			m.t.Fatalf("state arrived as %s, error %v", describe(a.Message), a.err)
		}
	}
}

// expectFresh checks the newest state, where a backlog would be at its worst. On real time, it waits
// out the lag that a busy machine causes. That goes away while the host plays on, and a backlog does not.
func (m *match) expectFresh() {
	m.t.Helper()
	wait, count := patience, len(m.states())/3+1
	if m.virtual {
		wait = 0
	}
	var median int
	fresh := happens(wait, func() bool {
		states := m.states()
		var lags []int
		for _, a := range states[len(states)-count:] {
			lags = append(lags, a.lag())
		}
		slices.Sort(lags)
		median = lags[count/2]
		return median <= freshRounds
	})
	if !fresh {
		m.t.Errorf("state arrives %d rounds behind the host", median)
	}
}
