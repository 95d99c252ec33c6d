package soak

import (
	"context"
	crand "crypto/rand"
	"flag"
	"math/rand/v2"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"snaprelay/internal/lab/netem"
)

var length = flag.Duration("soak", 6*time.Second, "how long players come and go, at 5,000 in ten minutes")

const (
	joinEvery = 10 * time.Minute / 5000
	// patience outlasts the half minute in which ENet gives up on a silent peer.
	patience = time.Minute
)

type soak struct {
	t     *testing.T
	host  *host
	relay *relay

	// restarts is odd while the host is away.
	restarts                                             atomic.Int64
	joins, silent, retries, stalls, junk, events, faults atomic.Int64
}

// hostStayedUp takes an earlier value of restarts.
func (s *soak) hostStayedUp(since int64) bool { return since%2 == 0 && s.restarts.Load() == since }

func TestSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays for many seconds")
	}
	if runtime.GOOS != "linux" {
		t.Skip("separate addresses need Linux")
	}
	s := &soak{t: t, host: startHost(t)}
	s.relay = launch(t, s.host.address)
	defer s.relay.Stop(syscall.SIGTERM)
	cold := s.relay.measure()

	// What the first player on each route sets up for good belongs to the baseline.
	s.dismiss(s.settle())
	baseline := s.awaitRest(cold, counts)
	s.relay.saveHeap("baseline.pprof")

	residents := s.settle()
	began, joins := time.Now(), int(*length/joinEvery)
	running, stop := context.WithCancel(t.Context())
	var visitors, nuisances sync.WaitGroup
	nuisances.Go(func() { s.sendJunk(running) })
	nuisances.Go(func() { s.stall(running) })
	visitors.Go(func() {
		for n := range joins {
			time.Sleep(time.Until(began.Add(time.Duration(n) * joinEvery)))
			// Seven shares no factor with the number of routes, so each has its silent players.
			visitors.Go(func() { s.visit(s.relay.routes[n%len(s.relay.routes)], n%7 == 0) })
		}
	})
	time.Sleep(*length * 2 / 3)
	busy := s.relay.measure()
	s.restartHost(residents)
	residents = s.settle()
	visitors.Wait()
	stop()
	nuisances.Wait()
	s.dismiss(residents)
	took := time.Since(began)

	end := s.awaitRest(baseline, resources)
	s.relay.saveHeap("end.pprof")
	s.report(took, baseline, busy, end)
	s.judge(joins, baseline, end)
}

// insist joins a player, who tries again while the host is away or if the link loses the handshake.
func (s *soak) insist(via route, flooded bool) (p *player, restarts int64) {
	var err error
	if !eventually(func() bool {
		restarts = s.restarts.Load()
		if p, err = s.join(via, &account{flooded: flooded}); err != nil && s.hostStayedUp(restarts) {
			s.retries.Add(1)
			s.t.Logf("trying again: %v", err)
		}
		return err == nil
	}) {
		s.t.Errorf("cannot join: %v", err)
	}
	return p, restarts
}

// settle joins one lasting player on each route.
func (s *soak) settle() []*player {
	players := make([]*player, len(s.relay.routes))
	var joining sync.WaitGroup
	for i, via := range s.relay.routes {
		joining.Go(func() { players[i], _ = s.insist(via, false) })
	}
	joining.Wait()
	return slices.DeleteFunc(players, func(p *player) bool { return p == nil })
}

func (s *soak) dismiss(players []*player) {
	var leaving sync.WaitGroup
	for _, p := range players {
		leaving.Go(func() {
			s.audit(p, s.restarts.Load())
			p.link.Set(netem.Link{}, netem.Link{})
			p.leave()
		})
	}
	leaving.Wait()
}

func (s *soak) visit(via route, silent bool) {
	p, restarts := s.insist(via, false)
	if p == nil {
		return
	}
	s.joins.Add(1)
	time.Sleep(rand.N(1500 * time.Millisecond))
	s.audit(p, restarts)
	if silent {
		s.silent.Add(1)
		p.link.Set(blackout, blackout)
	}
	p.leave()
}

func (s *soak) restartHost(residents []*player) {
	for _, p := range residents {
		s.audit(p, s.restarts.Load())
	}
	s.restarts.Add(1)
	s.host.stop()
	time.Sleep(time.Second)
	s.host.start()
	s.restarts.Add(1)
	for _, p := range residents {
		if !eventually(p.gone) {
			s.t.Errorf("%v: the player outlasted its host", p.via)
		}
		p.leave()
	}
}

// stall has one player after another fall behind a download, until the relay drops it.
func (s *soak) stall(ctx context.Context) {
	for n := 0; ctx.Err() == nil; n++ {
		p, _ := s.insist(s.relay.routes[n%len(s.relay.routes)], true)
		if p == nil {
			return
		}
		p.link.Set(lossy, trickle)
		if !eventually(p.account.closed.Load) {
			s.t.Errorf("%v: a stalled player was never dropped", p.via)
		}
		s.stalls.Add(1)
		p.link.Set(netem.Link{}, netem.Link{})
		p.leave()
		select {
		case <-ctx.Done():
		case <-time.After(10 * time.Second):
		}
	}
}

func (s *soak) sendJunk(ctx context.Context) {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		s.t.Error(err)
		return
	}
	defer func() { _ = socket.Close() }()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		for _, to := range s.relay.routes {
			if _, err := socket.WriteToUDPAddrPort(noise(rand.N(1500)), to.address); err == nil {
				s.junk.Add(1)
			}
		}
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = crand.Read(data) // it never fails
	return data
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
