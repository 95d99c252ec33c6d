package gns

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"snaprelay/adapters/gns/internal/native"
)

const (
	// longestPoll bounds the wait for what wakes no socket. A poll returns as soon as something arrives.
	longestPoll = 10 * time.Millisecond
	reviewEvery = 250 * time.Millisecond
)

// engine is the library, of which a process has one. It runs while a listener or a dialed connection
// uses it, and one goroutine then does all its receiving.
type engine struct {
	*native.Library
	onStatus, onFree uintptr

	life    sync.Mutex
	users   int
	asRelay bool // it runs under relayName
	stop    chan struct{}
	running sync.WaitGroup

	sockets, utils uintptr
	group          uint32
	free           func(*native.Message) // the library's own way to free a message's data
	polled         chan struct{}         // received from once after each poll, if anyone is sending
	changes        []native.StatusChange

	mu        sync.Mutex // taken after a conn's
	conns     map[uint32]*conn
	listeners map[uint32]*listener

	// The library frees messages under its own locks, so this one is never held while calling it.
	freedMu sync.Mutex
	freed   []uint64
}

var process struct {
	sync.Mutex
	engine *engine
}

// load returns the process's engine. An empty path takes whichever library it has, or else the system's.
func load(path string) (*engine, error) {
	process.Lock()
	defer process.Unlock()
	if process.engine != nil && path == "" {
		return process.engine, nil
	}
	library, err := native.Load(path)
	switch {
	case err != nil:
		return nil, err
	case process.engine == nil:
		g := &engine{Library: library, conns: map[uint32]*conn{}, listeners: map[uint32]*listener{}, polled: make(chan struct{})}
		g.onStatus = native.System.Callback(func(change *native.StatusChange) { g.changes = append(g.changes, *change) })
		g.onFree = native.System.Callback(g.noteFreed)
		process.engine = g
	case process.engine.Handle != library.Handle:
		return nil, fmt.Errorf("%s is not the GameNetworkingSockets that is loaded, and a process has only one", path)
	}
	return process.engine, nil
}

// use starts the library if need be. The caller must call leave.
func use(path string, asRelay bool) (*engine, error) {
	g, err := load(path)
	if err != nil {
		return nil, err
	}
	g.life.Lock()
	defer g.life.Unlock()
	if g.users == 0 {
		if err := g.start(asRelay); err != nil {
			return nil, err
		}
	}
	g.users++
	return g, nil
}

func (g *engine) start(asRelay bool) error {
	var identity *native.Identity
	if g.asRelay = asRelay; asRelay {
		identity = native.Named(relayName)
	}
	var problem [1024]byte
	if g.SetManualPollMode(true); !g.Init(identity, &problem) {
		return errors.New("GameNetworkingSockets does not start: " + native.Text(problem[:]))
	}
	g.sockets, g.utils = g.Sockets(), g.Utils()
	g.group = g.NewGroup(g.sockets)
	// One poll can read a large burst of small messages. A library without this key has no such limit.
	g.SetGlobal(g.utils, native.RecvBufferMessages, mostUnread/messageCost)

	sample := g.Allocate(g.utils, 1)
	native.System.Bind(&g.free, sample.Free)
	g.Release(sample)

	g.stop = make(chan struct{})
	g.running.Go(g.run)
	return nil
}

func (g *engine) leave() {
	g.life.Lock()
	defer g.life.Unlock()
	if g.users--; g.users == 0 {
		close(g.stop)
		g.running.Wait()
		g.Kill()
		g.takeFreed(nil)
	}
}

func (g *engine) run() {
	var freed []uint64
	batch := make([]*native.Message, 256)
	review := time.NewTicker(reviewEvery)
	defer review.Stop()
	for {
		g.Poll(int32(longestPoll.Milliseconds()))
		g.RunCallbacks(g.sockets)
		g.receive(batch, g.ReceiveOnGroup, g.group)
		freed = g.takeFreed(freed)
		for _, tag := range freed {
			if c := g.find(uint32(tag >> 32)); c != nil {
				c.acknowledge(uint32(tag))
			}
		}
		for i := range g.changes {
			g.follow(&g.changes[i], batch)
		}
		g.changes = g.changes[:0]
		select {
		case <-g.stop:
			return
		case <-g.polled:
		case now := <-review.C:
			for _, c := range g.all() {
				c.review(now)
			}
		default:
		}
	}
}

// awaitPoll returns once a whole poll has run, which is when the library frees the ports that were closed before it.
func (g *engine) awaitPoll() {
	g.polled <- struct{}{}
	g.polled <- struct{}{}
}

func (g *engine) receive(batch []*native.Message, from func(uintptr, uint32, **native.Message, int32) int32, handle uint32) {
	for count := len(batch); count == len(batch); {
		count = max(int(from(g.sockets, handle, &batch[0], int32(len(batch)))), 0)
		for _, m := range batch[:count] {
			if c := g.find(m.Conn); c != nil {
				c.arrive(m.Lane, m.Flags&native.Reliable != 0, m.Data())
			}
			g.Release(m)
		}
		clear(batch[:count])
	}
}

func (g *engine) follow(change *native.StatusChange, batch []*native.Message) {
	switch c := g.find(change.Conn); {
	case c == nil && change.State == native.Connecting && change.Listener != 0:
		g.takeRequest(change)
	case c == nil:
	case change.State == native.Connected && c.listener == nil:
		c.connected()
	case change.State == native.ClosedByPeer || change.State == native.Failed:
		g.receive(batch, g.ReceiveOnConn, change.Conn) // closing discards what is unread
		c.abort(endOf(change.State, change.Reason, native.Text(change.Text[:])), 0, "")
	}
}

// noteFreed is called on any thread, when a tagged message has been acknowledged, refused or given up.
func (g *engine) noteFreed(m *native.Message) {
	g.freedMu.Lock()
	g.freed = append(g.freed, m.Tag)
	g.freedMu.Unlock()
	g.free(m)
}

func (g *engine) takeFreed(spare []uint64) (freed []uint64) {
	g.freedMu.Lock()
	defer g.freedMu.Unlock()
	freed, g.freed = g.freed, spare[:0]
	return freed
}

func (g *engine) find(handle uint32) *conn {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.conns[handle]
}

func (g *engine) all() []*conn {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.conns))
}

func (g *engine) forget(handle uint32) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.conns, handle)
}
