package sim

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/games/tessera/tesserawire"
)

const (
	eventTicks   = TickRate / 10
	closeTimeout = time.Second
	sceneFormat  = "props=%d" // Welcome's context, which stands for the client's copy of the scene

	// The stand-in game's Custom sub-ids.
	customEvent = 1
	customTruth = 2
)

// HostOptions says what a Host plays, and how it sends it.
type HostOptions struct {
	Trace *Trace
	// Clients is how many must join before the replay starts. Each client in
	// turn owns a player of the trace, and any beyond those only watch.
	Clients int
	// Rest is how long events go on after the replay. Snapshots never stop.
	Rest  time.Duration
	Props Props // FullProps if empty
	// Everything lists every object in every legacy snapshot.
	Everything bool
	// Optimized is the engine's own optimized mode, with QuantizedBody and
	// dormancy, and Budget is its limit in bytes a second, or zero for none.
	Optimized bool
	Budget    int
	// SendTruth ends the rest by sending each client its Truth, for clients in other processes.
	SendTruth bool
	// Endless repeats the trace for ever, and gives a departed client's player to the next
	// to join. The host then never rests, and keeps no Truth.
	Endless bool
	// Audit keeps what Exactness needs.
	Audit bool

	live *live // takes the place of the trace's motion
}

// Poller is a listener that does nothing on its own. The host polls it at the start of each tick.
type Poller interface {
	// Poll services the network, and returns the connections that are new.
	Poll() []adapters.Conn
}

// Host is a stand-in for a Tessera host. Its methods are safe for concurrent use.
type Host struct {
	options HostOptions
	started chan struct{}
	rested  chan struct{}
	emptied chan struct{}
	stop    func()

	mu        sync.Mutex
	epoch     time.Time // of tick 0
	tick      uint32
	startTick uint32 // of the trace's first frame, or zero until that is known
	objects   []hostObject
	joined    int
	guests    []*guest // everyone who ever joined, by client id − 1
	present   []*guest
	scratch   []byte
}

// StartHost runs a host until Close. The listener stays the caller's to close, after the host.
func StartHost(listener adapters.Listener, options HostOptions) *Host {
	h := &Host{
		options: options, epoch: time.Now(), objects: newHostObjects(options),
		started: make(chan struct{}), rested: make(chan struct{}), emptied: make(chan struct{}),
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	h.stop = func() { cancel(); running.Wait() }
	poller, _ := listener.(Poller)
	if poller == nil {
		running.Go(func() { h.accept(ctx, listener) })
	}
	running.Go(func() {
		for n := 1; sleepUntil(ctx, h.epoch.Add(tickTime(n))); n++ {
			h.step(poller)
		}
	})
	return h
}

// Close stops the host and disconnects its clients.
func (h *Host) Close() {
	h.stop()
	h.mu.Lock()
	present := h.present
	h.present = nil
	h.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	for _, g := range present {
		g.conn.Close(ctx, 0)
	}
}

// Started is closed when the replay begins.
func (h *Host) Started() <-chan struct{} { return h.started }

// Rested is closed when the replay and the rest are over, and the last event has been sent.
func (h *Host) Rested() <-chan struct{} { return h.rested }

// Emptied is closed when the rest is over and every client has left.
func (h *Host) Emptied() <-chan struct{} { return h.emptied }

// Start returns the tick and the time of the trace's first frame. It waits for Started.
func (h *Host) Start() (uint32, time.Time) {
	<-h.started
	return h.startTick, h.TimeOf(h.startTick)
}

// TimeOf returns when a tick is due.
func (h *Host) TimeOf(tick uint32) time.Time { return h.epoch.Add(tickTime(int(tick))) }

func sleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(t)):
	}
	return ctx.Err() == nil
}

func (h *Host) accept(ctx context.Context, listener adapters.Listener) {
	for {
		conn, err := listener.Accept(ctx)
		if err != nil {
			return
		}
		h.mu.Lock()
		h.join(conn)
		h.mu.Unlock()
	}
}

func (h *Host) step(poller Poller) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if poller != nil {
		for _, conn := range poller.Poll() {
			h.join(conn)
		}
	}
	for _, g := range slices.Clone(h.present) {
		if g.read() {
			g.runInput()
		} else {
			h.leave(g)
		}
	}
	h.tick++
	if h.options.live != nil {
		h.options.live.advance()
	}
	// Starting on a round makes every run sample the same frames.
	if h.startTick == 0 && h.tick%Interval == 0 && h.joined >= h.options.Clients {
		h.startTick = h.tick
		close(h.started)
	}
	h.sendEvents()
	if h.tick%Interval == 0 {
		h.sendRound()
	}
	for _, g := range h.present {
		g.retry()
		g.conn.Flush()
	}
}

// frame returns the present frame of the trace, which is −1 until the replay starts.
func (h *Host) frame() int {
	if h.startTick == 0 {
		return -1
	}
	if h.options.Endless {
		return int(h.tick-h.startTick) % len(h.options.Trace.Frames)
	}
	return int(h.tick - h.startTick)
}

func (h *Host) sendEvents() {
	switch last := len(h.options.Trace.Frames) + Ticks(h.options.Rest); {
	case h.frame() < last && h.tick%eventTicks == 0:
		for _, g := range h.present {
			g.events++
			number := binary.LittleEndian.AppendUint32(nil, uint32(g.events))
			g.sendReliable(tesserawire.Custom{Sub: customEvent, Payload: number}.Append(nil))
		}
	case h.frame() == last:
		if h.options.SendTruth {
			for _, g := range h.present {
				g.sendReliable(h.truth(g).message())
			}
		}
		close(h.rested)
	case h.frame() > last && len(h.present) == 0 && !closed(h.emptied):
		close(h.emptied)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (h *Host) sendRound() {
	for i := range h.objects {
		o := &h.objects[i]
		o.observe(h.body(o.body), h.tick/Interval)
	}
	for _, g := range h.present {
		if h.options.Optimized {
			h.sendOptimized(g, g.nextHeader(h.tick))
		} else {
			h.sendLegacy(g, g.nextHeader(h.tick))
		}
		g.snapshots++
		if h.options.Endless {
			clear(g.own)
		}
	}
}

func (h *Host) join(conn adapters.Conn) {
	h.joined++
	g := &guest{id: int32(h.joined), conn: conn, sent: make([]lastSent, len(h.objects)), own: map[uint32][]byte{}}
	if h.options.Audit {
		g.audit = &audit{}
	}
	props := len(h.objects) - h.options.Trace.Players
	players := h.objects[props:]
	if seat := h.nextSeat(players); seat < len(players) {
		g.player = &players[seat]
		g.player.owner = g.id
		if g.player.exists { // a late joiner takes over a player that the host was driving
			h.broadcast(tesserawire.Owner{ID: g.player.id, Owner: g.id}.Append(nil))
		}
	}
	if h.present = append(h.present, g); !h.options.Endless {
		h.guests = append(h.guests, g)
	}
	g.sendReliable(tesserawire.Welcome{Client: g.id, Tick: h.tick, Context: fmt.Sprintf(sceneFormat, props)}.Append(nil))
	for i := range players {
		if players[i].exists {
			g.sendReliable(players[i].spawn())
		}
	}
	if g.player != nil && !g.player.exists {
		g.player.exists, g.player.changedAt = true, h.tick/Interval+1
		h.broadcast(g.player.spawn())
	}
}

// nextSeat returns the index of the newest client's player, which is past the last for one that only watches.
func (h *Host) nextSeat(players []hostObject) int {
	if !h.options.Endless {
		return h.joined - 1
	}
	seat := 0
	for seat < len(players) && slices.ContainsFunc(h.present, func(g *guest) bool { return g.player == &players[seat] }) {
		seat++
	}
	return seat
}

func (h *Host) leave(g *guest) {
	g.conn.Close(context.Background(), 0)
	h.present = slices.DeleteFunc(h.present, func(other *guest) bool { return other == g })
	if g.player != nil {
		g.player.exists = false
		h.broadcast(tesserawire.Despawn{ID: g.player.id}.Append(nil))
	}
}

func (h *Host) broadcast(data []byte) {
	for _, g := range h.present {
		g.sendReliable(data)
	}
}
