package reload

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/lab/sim"
)

const patience = time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// game is the config file of a relay in front of a host.
type game struct {
	t        *testing.T
	upstream string
	path     string
}

func newGame(t *testing.T) (*game, adapters.Listener) {
	listener := must(enet.Listen("127.0.0.1:0", enet.Options{HoldThrottle: true}))
	t.Cleanup(func() { listener.Close() })
	return &game{t, listener.Addr().String(), filepath.Join(t.TempDir(), "relay.yaml")}, listener
}

// save replaces the config in one step. It adds the game and the upstream.
func (g *game) save(config string) {
	text := fmt.Appendf(nil, "game: tessera\nupstream: {address: '%s'}\n%s\n", g.upstream, config)
	if err := os.WriteFile(g.path+".new", text, 0o644); err != nil {
		g.t.Fatal(err)
	}
	if err := os.Rename(g.path+".new", g.path); err != nil {
		g.t.Fatal(err)
	}
}

// player is a stand-in client in play.
type player struct {
	*sim.Client
	leave func()
	ended chan struct{}
}

func (g *game) join(address string, frames bool) player {
	ctx, cancel := context.WithTimeout(g.t.Context(), patience)
	defer cancel()
	dial, hello := enet.Dialer(address, enet.Options{}), adapters.Hello{Channels: sim.Channels}
	var conn adapters.Conn
	if frames {
		carrier, welcome, err := tunnel.Dial(ctx, dial, hello, 1<<20)
		conn = must(rebuild.Wrap(must(carrier, err), welcome, func(err error) { g.t.Errorf("a frame was dropped: %v", err) }))
	} else {
		conn = must(dial(ctx, hello))
	}

	playing, leave := context.WithCancel(g.t.Context())
	p := player{sim.NewClient(), leave, make(chan struct{})}
	go func() {
		defer close(p.ended)
		_ = p.Play(playing, conn) // an early end shows in gone
	}()
	g.t.Cleanup(func() { leave(); <-p.ended })
	return p
}

func (p player) gone() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// expectServed waits for a round that the player has not yet heard of.
func (p player) expectServed(t *testing.T) {
	t.Helper()
	rounds := p.Log().Rounds
	await(t, "a player gets a round", func() bool { return p.Log().Rounds > rounds || p.gone() })
	if p.gone() {
		t.Fatal("a player was dropped")
	}
}
