package operations

import (
	"context"
	"errors"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
)

func TestTheRelayStartsBeforeTheHostAndOutlivesItsRestart(t *testing.T) {
	t.Parallel()
	// No other socket of these tests is on this address, so none can take the port while it is closed.
	absent := hostOn(t, from(t, "127.0.0.77").Source.String()+":0")
	address := absent.Addr().String()
	must(t, absent.Close())
	r := relayTo(t, "{address: '"+address+"'}", "limits: {connect_timeout: 1500ms}")

	for range 2 {
		r.expectTurnedAway(conf.ENet, transports.Options{})
		r.awaitLog("cannot reach the host")
		if !r.Ready() || r.Live() != nil {
			t.Errorf("without a host, ready is %v and live is %v", r.Ready(), r.Live())
		}
		r.host = hostOn(t, address)
		var players []player
		for _, transport := range everyTransport {
			p := r.join(transport)
			p.expectServed()
			players = append(players, p)
		}
		must(t, r.host.Close())
		for _, p := range players {
			p.client.awaitEnd()
		}
		r.awaitPlayers(0)
	}
}

func TestAHostThatCrashesLosesItsPlayersAndItsSuccessorGetsNewOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for ENet's timeout")
	}
	t.Parallel()
	host := hostOn(t, anyPort)
	link, err := netem.NewProxy(host.Addr(), netem.Link{}, netem.Link{}, 1)
	must(t, err)
	t.Cleanup(link.Close)
	r := relayTo(t, "{address: '"+link.Addr().String()+"'}", "")
	r.host = host
	stranded := r.join(conf.ENet)
	stranded.expectServed()

	// The host forgets the player, and its goodbye is lost.
	link.Set(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	_, before := link.Offered()
	stranded.host.leave(0)
	await(t, "the goodbye is lost", func() bool { _, after := link.Offered(); return after > before })
	link.Set(netem.Link{}, netem.Link{})

	newcomer := r.join(conf.ENet)
	newcomer.expectServed()
	stranded.client.awaitEnd()
	r.awaitPlayers(1)
	newcomer.expectServed()
}

func TestADrainAdmitsNobodyAndEndsWithItsLastPlayer(t *testing.T) {
	t.Parallel()
	r := start(t, "")
	var players []player
	for _, transport := range everyTransport {
		players = append(players, r.join(transport))
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		r.Drain(t.Context())
	}()
	await(t, "the relay is unready", func() bool { return !r.Ready() })
	for _, transport := range everyTransport {
		r.expectTurnedAway(transport, transports.Options{})
	}
	r.expectRefused(server.Closing, uint64(len(everyTransport)))
	for _, p := range players {
		p.expectServed()
		select {
		case <-drained:
			t.Fatal("the drain ended before its players")
		default:
		}
		p.client.leave(patience)
	}
	select {
	case <-drained:
	case <-patient(t).Done():
		t.Fatal("the drain outlasted its players")
	}
	r.Drain(t.Context()) // with nobody left it returns at once
}

func TestAfterADrainsDeadlineCloseDeliversWhatIsQueued(t *testing.T) {
	t.Parallel()
	onEveryTransport(t, func(t *testing.T, transport string) {
		r := start(t, "shaping: {rate: 100kB/s}\nlimits: {close_timeout: 25s}")
		p := r.join(transport)
		deadline, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		r.Drain(deadline)
		p.expectServed()

		last, before := events(200, 1000), r.Stats().Lifetime.Bytes.FromHost
		p.host.send(last...)
		await(t, "the relay has them all", func() bool { return r.Stats().Lifetime.Bytes.FromHost == before+200*1000 })
		must(t, r.Close()) // with two seconds of them waiting

		p.client.awaitEnd()
		p.client.expect(last...)
		p.host.awaitEnd()
		for _, end := range []*peer{p.client, p.host} {
			if ended, ok := errors.AsType[*adapters.Ended](end.ended); !ok || ended.Cause != nil {
				t.Errorf("%v, want a goodbye", end.ended)
			}
		}
	})
}

func TestCloseGivesUpOnADeadPlayerAtItsTimeout(t *testing.T) {
	t.Parallel()
	r := start(t, "shaping: {rate: 10kB/s}\nlimits: {close_timeout: 200ms}")
	link, err := netem.NewProxy(r.Addrs()[0], netem.Link{}, netem.Link{}, 1)
	must(t, err)
	t.Cleanup(link.Close)
	p := r.joinWith(conf.ENet, transports.Options{Via: link.Addr()})
	link.Set(netem.Link{Loss: 1}, netem.Link{Loss: 1})
	p.host.send(events(200, 1000)...)
	await(t, "messages wait", func() bool { return r.Stats().Players[0].Waiting > 100_000 })
	must(t, r.Close())
	r.awaitLog("the last messages could not be sent to the player")
	p.host.awaitEnd()
}
