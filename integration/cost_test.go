package integration

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
)

// echoHost returns every message to its sender.
func echoHost(b *testing.B) netip.AddrPort {
	host := listen(b, enet.Options{HoldThrottle: true})
	echoOn(b, host)
	return host.Addr()
}

func echoOn(b *testing.B, host adapters.Listener) {
	inBackground(b, func(ctx context.Context) {
		var serving sync.WaitGroup
		defer serving.Wait()
		for {
			conn, err := host.Accept(ctx)
			if err != nil {
				return
			}
			serving.Go(func() { echo(ctx, conn) })
		}
	})
}

func echo(ctx context.Context, conn adapters.Conn) {
	defer conn.Close(ctx, 0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-conn.Ready():
		}
		messages, err := conn.Receive(nil)
		if err != nil {
			return
		}
		for _, m := range messages {
			_ = conn.Send(m) // the sender reports an echo that never comes
		}
		conn.Flush()
	}
}

// pinger times unreliable messages to an echoHost and back.
type pinger struct {
	b     *testing.B
	conn  adapters.Conn
	times []time.Duration
}

func newPingers(b *testing.B, n int, address netip.AddrPort) (pingers []*pinger) {
	for range n {
		conn, err := dial(address, enet.Options{HoldThrottle: true}, twoChannels)
		must(b, err)
		b.Cleanup(func() { conn.Close(b.Context(), 0) })
		p := &pinger{b: b, conn: conn}
		p.ping() // which waits for the relay's own handshake
		p.times = nil
		pingers = append(pingers, p)
	}
	return pingers
}

func (p *pinger) ping() {
	sent, timeout := time.Now(), time.After(patience)
	err := p.conn.Send(unreliable(numbered(0, 100)))
	p.conn.Flush()
	for err == nil {
		select {
		case <-timeout:
			err = context.DeadlineExceeded
		case <-p.conn.Ready():
			echoes, ended := p.conn.Receive(nil)
			if err = ended; len(echoes) > 0 {
				p.times = append(p.times, time.Since(sent))
				return
			}
		}
	}
	p.b.Errorf("ping: %v", err)
}

func pingAll(pingers []*pinger) {
	var pinging sync.WaitGroup
	for _, p := range pingers {
		pinging.Go(p.ping)
	}
	pinging.Wait()
}

// percentile returns a round-trip time in microseconds.
func percentile(pingers []*pinger, percent int) float64 {
	var times []time.Duration
	for _, p := range pingers {
		times = append(times, p.times...)
	}
	slices.Sort(times)
	return float64(times[(len(times)-1)*percent/100].Microseconds())
}

// BenchmarkAddedDelay has three clients ping at 120 Hz, direct and through a
// relay process by turns. A round trip crosses the relay twice.
func BenchmarkAddedDelay(b *testing.B) {
	for _, game := range []string{"none", "tessera"} {
		b.Run(game, func(b *testing.B) {
			host := echoHost(b)
			_, address := launchRelay(b, game, host)
			direct, relayed := newPingers(b, 3, host), newPingers(b, 3, address)
			turns := time.Tick(time.Second / 240)
			for b.Loop() {
				<-turns
				pingAll(direct)
				<-turns
				pingAll(relayed)
			}
			b.ReportMetric(0, "ns/op")
			for _, percent := range []int{50, 99} {
				with, without := percentile(relayed, percent), percentile(direct, percent)
				b.ReportMetric(with-without, fmt.Sprintf("added-µs-p%d", percent))
				b.ReportMetric(with/without, fmt.Sprintf("relayed/direct-p%d", percent))
			}
		})
	}
}

// BenchmarkRelayCPU reports the CPU time of a relay process, start-up and
// shutdown included, while each active client sends and receives at 60 Hz.
func BenchmarkRelayCPU(b *testing.B) {
	var oneClient float64
	for _, c := range []struct {
		name          string
		active, quiet int
	}{
		{"no clients", 0, 0},
		{"16 quiet clients", 0, 16},
		{"1 client", 1, 0},
		{"16 clients", 16, 0},
		{"64 clients", 64, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			relay, address := launchRelay(b, "none", echoHost(b))
			active := newPingers(b, c.active+c.quiet, address)[:c.active]
			ticks := time.Tick(time.Second / 60)
			for b.Loop() {
				<-ticks
				pingAll(active)
			}
			relay.stop(syscall.SIGINT)
			used := relay.cmd.ProcessState.UserTime() + relay.cmd.ProcessState.SystemTime()
			share := used.Seconds() / b.Elapsed().Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*share, "%-of-a-core")
			if c.active == 1 {
				oneClient = share
			}
			if c.active > 0 && oneClient > 0 {
				b.ReportMetric(share/float64(c.active)/oneClient, "per-client/one-client")
			}
		})
	}
}

// BenchmarkDelayBesideAStalledClient compares 16 clients' round trips on two
// relays. One also has a client that is sent 1.2 MB/s and takes none of it, until it times out.
func BenchmarkDelayBesideAStalledClient(b *testing.B) {
	host := listen(b, enet.Options{HoldThrottle: true})
	_, calmAddress := launchRelay(b, "none", echoHost(b))
	_, troubledAddress := launchRelay(b, "none", host.Addr())
	path := newLink(b, troubledAddress, clean, 0)
	stalled := joinAt(b, path.Addr(), host)
	echoOn(b, host)
	calm, troubled := newPingers(b, 16, calmAddress), newPingers(b, 16, troubledAddress)

	path.become(blackout)
	turns := time.Tick(time.Second / 120)
	for b.Loop() {
		stalled.host.send(reliable(numbered(0, 20_000)))
		<-turns
		pingAll(calm)
		<-turns
		pingAll(troubled)
	}
	b.ReportMetric(0, "ns/op")
	for _, percent := range []int{50, 99} {
		b.ReportMetric(percentile(troubled, percent)/percentile(calm, percent), fmt.Sprintf("with/without-p%d", percent))
	}
}
