package browser

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/steam"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/server"
)

const everyTransport = `
game: {name: tessera, quantized_body: true, compressed_frames: false}
listen:
  - {transport: webrtc, address: '127.0.0.1:0', origins: '*', tessera_room: {game: Demo, code: ABC234}}
  - {transport: enet, address: '127.0.0.1:0'}
  - {transport: steam, address: '127.0.0.1:0'}`

// match is a stand-in host behind a relay. Its short replay starts when all the players have joined.
type match struct {
	t        *testing.T
	listener hostListener
	host     *sim.Host
	relay    *server.Server
}

func startMatch(t *testing.T, players int, config string) match {
	m := startHost(t, players)
	m.relay = startRelay(t, m.listener.Addr(), config)
	return m
}

func startHost(t *testing.T, players int) match {
	listener := listenAsHost(t)
	trace := sim.Scene{Props: 100, Players: 4, Duration: 2 * time.Second, Seed: 1}.Trace()
	host := sim.StartHost(listener, sim.HostOptions{Trace: trace, Clients: players})
	t.Cleanup(host.Close)
	return match{t: t, listener: listener, host: host}
}

// awaitInput lets the first player's one input cross, before any loss begins.
func (m match) awaitInput() {
	for deadline := time.Now().Add(patience); m.host.Truth(1).Inputs == 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

func (m match) expectHello(want adapters.Hello) {
	if got := await(m.t, "a player to reach the host", m.listener.hellos); got != want {
		m.t.Errorf("the host was greeted with %+v, want %+v", got, want)
	}
}

func (m match) play(dial adapters.Dialer, data uint32) *sim.Client {
	hello := adapters.Hello{Data: data, Channels: sim.Channels}
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	conn, client := must(dial(ctx, hello)), sim.NewClient()
	var playing sync.WaitGroup
	playing.Go(func() { _ = client.Play(m.t.Context(), conn) }) // an early end shows in the verdict
	m.t.Cleanup(playing.Wait)
	m.expectHello(hello)
	return client
}

// spectator judges a page: a stand-in client takes whatever the page has received.
type spectator struct {
	*sim.Client
	page *headless.Page
}

func (m match) spectate(page *headless.Page) spectator {
	input := tesserawire.Input{Tick: 1, Entries: []tesserawire.Controls{{Forward: 127}}}.Append(nil)
	succeed(m.t, page, "send", []message{{input, 1, "sequenced"}})
	return spectator{sim.NewClient(), page}
}

// expectSameWorld waits until every player has had every event, and shows each object where the host left it.
func (m match) expectSameWorld(browser spectator, others map[string]*sim.Client) {
	await(m.t, "the replay to end", m.host.Rested())
	players := map[string]*sim.Client{"the page": browser.Client}
	maps.Copy(players, others)
	var faults []string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		for _, message := range pageReceives(browser.page, 0) {
			browser.Handle(message.Data)
		}
		faults = nil
		for name, client := range players {
			truth := m.host.Truth(client.ID())
			verdict := client.Judge(truth)
			if verdict.Err() != nil || verdict.Events == 0 || verdict.OwnRecords == 0 || truth.Inputs == 0 || len(truth.Resting) != 104 {
				faults = append(faults, fmt.Sprintf("%s: %+v, %d inputs, %d objects", name, verdict, truth.Inputs, len(truth.Resting)))
			}
		}
		if faults == nil {
			return
		}
	}
	m.t.Fatal(faults)
}

func TestPageENetAndSteamPlayersEndWithTheSameWorld(t *testing.T) {
	headless.Each(t, pageENetAndSteamPlayersEndWithTheSameWorld)
}

func pageENetAndSteamPlayersEndWithTheSameWorld(t *testing.T, b headless.Browser) {
	m := startMatch(t, 3, everyTransport)
	page := openPlayer(t, b, m.relay)
	succeed(t, page, "join", urlOf(m.relay), options{"data": 101, "channels": sim.Channels})
	m.expectHello(adapters.Hello{Data: 101, Channels: sim.Channels})
	browser := m.spectate(page)
	m.expectSameWorld(browser, map[string]*sim.Client{
		"ENet":  m.play(enet.Dialer(m.relay.Addrs()[1].String(), enet.Options{}), 102),
		"Steam": m.play(steam.Dialer(enet.Dialer(m.relay.Addrs()[2].String(), enet.Options{}), steam.Options{}), 103),
	})
}

func joinAsTesseraBuild(t *testing.T, b headless.Browser, relay *server.Server) *headless.Page {
	page := openSite(t, b, "tessera.html")
	headless.Call[bool](page, "join", fmt.Sprintf("ws://%s/announce", relay.Addrs()[0]), "Demo", "ABC234")
	return page
}

func expectTesseraFraming(t *testing.T, page *headless.Page) {
	if faults := headless.Call[[]string](page, "() => faults"); len(faults) > 0 {
		t.Errorf("the page received %v", faults)
	}
}

func TestTesseraWebBuildEndsWithTheSameWorld(t *testing.T) {
	headless.Each(t, tesseraWebBuildEndsWithTheSameWorld)
}

func tesseraWebBuildEndsWithTheSameWorld(t *testing.T, b headless.Browser) {
	m := startMatch(t, 2, everyTransport)
	page := joinAsTesseraBuild(t, b, m.relay)
	m.expectHello(adapters.Hello{Channels: sim.Channels})
	browser := m.spectate(page)
	m.expectSameWorld(browser, map[string]*sim.Client{"ENet": m.play(enet.Dialer(m.relay.Addrs()[1].String(), enet.Options{}), 102)})
	expectTesseraFraming(t, page)
	if players := len(m.relay.Stats().Players); players != 2 {
		t.Errorf("the relay has %d players, though the page's four offers are one", players)
	}
}
