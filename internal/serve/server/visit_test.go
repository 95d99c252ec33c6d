package server_test

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
)

const (
	roundTrip = 150 * time.Millisecond
	never     = -1
)

var (
	playersTerms = adapters.Terms{Channels: 8, MTU: 1300, Incoming: 20_000, Outgoing: 9000, Throttle: adapters.Throttle{Interval: 5 * time.Second}}
	hostsTerms   = adapters.Terms{Channels: 3, MTU: 1000, Incoming: 70_000, Outgoing: 80_000}
)

// lobby is a relay between handshakes that can be held, on virtual time.
type lobby struct {
	*testing.T
	relay *server.Server
	door  doorway
	host  *heldHost
	joins atomic.Int64 // in the log
}

// Write takes the log's lines.
func (l *lobby) Write(line []byte) (int, error) {
	l.joins.Add(int64(bytes.Count(line, []byte("player joined"))))
	return len(line), nil
}

// inLobby runs a story with each transport that can hold a handshake. The config goes on in the upstream section.
func inLobby(t *testing.T, config string, story func(*lobby)) {
	for _, transport := range []string{conf.ENet, conf.Steam} {
		t.Run(transport, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const links = "listen: {address: '127.0.0.1:2', transport: %s}\nupstream:\n  address: 127.0.0.1:1\n%s"
				cfg, err := conf.Parse("lobby.yaml", fmt.Appendf(nil, links, transport, config))
				if err != nil {
					t.Fatal(err)
				}
				l := &lobby{T: t, door: make(doorway), host: &heldHost{places: 100, terms: hostsTerms}}
				if l.relay, err = server.StartOn(cfg, zerolog.New(l), l.host.dial, transports.ListenOver(l.door, cfg.Listen[0].Endpoint)); err != nil {
					t.Fatal(err)
				}
				defer l.relay.Close()
				story(l)
			})
		})
	}
}

func (l *lobby) knock(completes time.Duration) *heldConn {
	conn := newHeld("192.0.2.1", playersTerms, completes)
	l.door <- conn
	return conn
}

func (l *lobby) join() (player, host *heldConn) {
	player = l.knock(roundTrip)
	l.wait(time.Second)
	l.expectJoined(1)
	return player, l.host.players()[0]
}

func (l *lobby) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (l *lobby) expectJoined(n int) {
	l.Helper()
	counted, logged, heard := int(l.relay.Stats().Joined), int(l.joins.Load()), len(l.host.players())
	if counted != n || logged != n || heard != n {
		l.Fatalf("%d players are counted, %d logged and %d known to the host, want %d", counted, logged, heard, n)
	}
}

func (l *lobby) expectRefused(conn *heldConn, why server.Refusal) {
	l.Helper()
	if s, refused := conn.state(), l.relay.Stats().Refused; s.answered || !s.closed || refused[why] == 0 {
		l.Fatalf("the player's connection is %+v, and the refusals are %v, want %s", s, refused, why)
	}
}

func expectEqual[T comparable](l *lobby, what string, got, want T) {
	l.Helper()
	if got != want {
		l.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestNeitherGameHearsOfAConnectionUnlessBothDo(t *testing.T) {
	inLobby(t, "", func(l *lobby) {
		l.host.open(0)
		player := l.knock(time.Second)
		l.wait(20 * time.Second)
		expectEqual(l, "answered before the host", player.state().answered, false)
		l.host.open(1)
		l.wait(time.Second / 2)
		expectEqual(l, "the answer", player.state().declared[0], hostsTerms)
		l.expectJoined(0)
		l.wait(time.Second)
		l.expectJoined(1)
		expectEqual(l, "the caller", l.host.callers[0], adapters.Caller{Terms: playersTerms, Held: true})
	})
}

func TestASilentHostFailsAHeldPlayerLateAndAnyOtherSoon(t *testing.T) {
	inLobby(t, "", func(l *lobby) {
		l.host.open(0)
		held, connected := l.knock(0), newHeld("192.0.2.2", playersTerms, 0)
		connected.open = true
		l.door <- connected
		l.wait(4 * time.Second)
		expectEqual(l, "the connected player is dropped", connected.state().closed, true)
		l.wait(25 * time.Second)
		expectEqual(l, "the held player is dropped", held.state().closed, false)
		l.wait(2 * time.Second)
		l.expectRefused(held, server.NoHost)
	})
}

func TestOfPlayersWhoRaceForTheLastPlaceOnlyOneIsAnswered(t *testing.T) {
	for limits, why := range map[string]server.Refusal{
		"limits: {players: 1}":             server.Full,
		"limits: {players_per_address: 1}": server.Crowded,
	} {
		inLobby(t, limits, func(l *lobby) {
			l.knock(roundTrip)
			l.wait(roundTrip / 2)
			second := l.knock(roundTrip)
			l.wait(time.Second)
			third := l.knock(roundTrip)
			l.wait(0)
			l.expectRefused(second, why)
			l.expectRefused(third, why)
			l.expectJoined(1)
		})
	}
}

func TestForgedHandshakesKeepNobodyOut(t *testing.T) {
	inLobby(t, "limits: {players: 1, players_per_address: 1, connection_rate: 1/s}", func(l *lobby) {
		const forged = 4
		l.host.open(forged)
		for range forged {
			l.knock(never)
		}
		l.wait(roundTrip)
		l.expectJoined(0)
		player := l.knock(roundTrip)
		l.wait(5 * time.Second)
		l.expectJoined(1)
		l.wait(time.Minute)
		expectEqual(l, "the real player is dropped", player.state().closed, false)
		expectEqual(l, "unfinished handshakes", l.relay.Stats().Refused[server.BadHandshake], forged)
	})
}

func TestAPlayerWhoStopsDuringTheHandshakeStillJoins(t *testing.T) {
	inLobby(t, "", func(l *lobby) {
		l.knock(15 * time.Second)
		l.wait(14 * time.Second)
		l.expectJoined(0)
		l.wait(2 * time.Second)
		l.expectJoined(1)
	})
}

func TestChangedTermsAreCarriedBothWays(t *testing.T) {
	inLobby(t, "", func(l *lobby) {
		player, host := l.join()
		throttle := adapters.Throttle{Interval: time.Second, Acceleration: 3, Deceleration: 4}
		host.change(func(s *heldState) { s.terms.Incoming, s.terms.Throttle = 5000, throttle })
		l.wait(0)
		expectEqual(l, "to the player", player.state().lastDeclared(), adapters.Terms{Incoming: 5000, Outgoing: 80_000, Throttle: throttle})
		player.change(func(s *heldState) { s.terms.Incoming = 0 })
		l.wait(0)
		expectEqual(l, "to the host, whose throttle stays", host.state().lastDeclared(), adapters.Terms{Outgoing: 9000})
		before := len(host.state().declared) + len(player.state().declared)
		l.wait(time.Minute)
		expectEqual(l, "declarations", len(host.state().declared)+len(player.state().declared), before)
	})
}

func TestAShapedPlayersBandwidthCapsTheRateAndStaysFromTheHost(t *testing.T) {
	inLobby(t, "shaping: {rate: 50kB/s}", func(l *lobby) {
		player, host := l.join()
		expectEqual(l, "in the handshake", l.host.callers[0].Terms.Incoming, 0)
		expectEqual(l, "the rate", l.relay.Stats().Players[0].Rate, 20_000)
		for incoming, want := range map[uint32]int{9000: 9000, 1: 1000, 90_000: 50_000, 0: 50_000} {
			player.change(func(s *heldState) { s.terms.Incoming = incoming })
			l.wait(0)
			expectEqual(l, "the rate", l.relay.Stats().Players[0].Rate, want)
			_, source := l.relay.Stats().Players[0].Limited()
			expectEqual(l, "it is the client's", source == pipeline.FromClient, want < 50_000)
			expectEqual(l, "to the host", host.state().lastDeclared().Incoming, 0)
		}
	})
}

func TestEachSideReadsTheOthersDistanceEvenWhileIdle(t *testing.T) {
	for config, want := range map[string]struct{ host, player time.Duration }{"": {roundTrip, 7 * time.Millisecond}, "  real_ping: false": {}} {
		inLobby(t, config, func(l *lobby) {
			player, host := l.join()
			player.change(func(s *heldState) { s.distance = roundTrip })
			host.change(func(s *heldState) { s.distance = 7 * time.Millisecond })
			l.wait(4 * time.Second)
			expectEqual(l, "added for the host", host.state().added, want.host)
			expectEqual(l, "added for the player", player.state().added, want.player)
		})
	}
}
