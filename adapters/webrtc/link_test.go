package webrtc_test

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

var outage = netem.Link{Loss: 1}

// linked connects through a proxy with the same link both ways.
func linked(t testing.TB, o webrtc.Options, link netem.Link) (client, server adapters.Conn, proxy *netem.Proxy) {
	o.HandshakeTimeout = patience
	listener := listen(t, o)
	proxy = proxyTo(t, listener, link)
	o.Via = proxy.Addr()
	client, server = connect(t, listener, webrtc.Dialer(urlOf(listener), o))
	return client, server, proxy
}

func snapshot(size int) world.Message {
	return world.Message{Data: make([]byte, size), Channel: 1, Delivery: world.Sequenced}
}

func TestABatchAndItsProbeShareOneDatagram(t *testing.T) {
	client, server, proxy := linked(t, webrtc.Options{Probe: true}, netem.Link{})
	var large, wire atomic.Int64
	proxy.Filter(func(toClient bool, datagram []byte) bool {
		if toClient && datagram[0] == 23 && len(datagram) > 500 { // DTLS application data
			large.Add(1)
			wire.Store(int64(len(datagram)))
		}
		return true
	})
	for _, batch := range [][]world.Message{{snapshot(1100)}, {snapshot(server.Overhead().Payload)}, {snapshot(500), snapshot(300), snapshot(300)}} {
		large.Store(0)
		before := server.Stats().Probes
		time.Sleep(adapters.ProbeInterval)
		send(t, server, batch...)
		must(receive(t, client, len(batch)))(t)
		eventually(t, "the echo", func() bool { return server.Stats().Probes.Answered == before.Answered+1 })
		if want := int64(len(batch[0].Data) + 69 + 8 + 5); large.Load() != 1 || wire.Load() < want {
			t.Errorf("%d messages left in %d datagrams, the last of %d bytes", len(batch), large.Load(), wire.Load())
		}
	}
}

func TestOverheadAndUpkeepAddUpToTheWire(t *testing.T) {
	link := netem.Link{Delay: 5 * time.Millisecond, Loss: 0.05}
	client, server, proxy := linked(t, webrtc.Options{Probe: true}, link)
	_, before := proxy.Offered()
	charged, o := -float64(server.Stats().Upkeep), server.Overhead()
	const rounds = 100
	for round := range rounds {
		for _, m := range []world.Message{snapshot(1100), snapshot(40 + round), {Data: make([]byte, 200)}} {
			send(t, server, m)
			charged += float64(len(m.Data) + o.Message + o.Datagram)
		}
		send(t, client, snapshot(30))
		time.Sleep(adapters.ProbeInterval)
	}
	eventually(t, "the reliable messages", func() bool { return server.Stats().Delivered == rounds })
	time.Sleep(50 * time.Millisecond)
	stats := server.Stats()
	_, after := proxy.Offered()
	charged += float64(stats.Upkeep)
	if wire := float64(after - before); math.Abs(charged/wire-1) > 0.03 {
		t.Errorf("charged %.0f bytes for %.0f on the wire", charged, wire)
	}
	t.Logf("charged %.0f bytes, %d as upkeep, for %d on the wire", charged, stats.Upkeep, after-before)
	if p := stats.Probes; p.Lost == 0 || p.Answered < p.Lost || p.Answered+p.Lost > p.Sent || p.Latest < 2*link.Delay {
		t.Errorf("Probes is %+v", p)
	}
}

func TestUpkeepStaysSmallOnALongPath(t *testing.T) {
	t.Parallel()
	client, server, _ := linked(t, webrtc.Options{}, netem.Link{Delay: 100 * time.Millisecond})
	start := time.Now()
	for range 150 {
		send(t, server, snapshot(500))
		send(t, client, snapshot(30))
		time.Sleep(adapters.ProbeInterval)
	}
	if rate := float64(server.Stats().Upkeep) / time.Since(start).Seconds(); rate > 5_000 {
		t.Errorf("upkeep is %.0f bytes a second", rate)
	}
}

func TestTheSmallestMessagesAreNotTakenForReports(t *testing.T) {
	client, server, _ := linked(t, webrtc.Options{}, netem.Link{})
	const count = 50
	for range count {
		send(t, server, world.Message{Channel: 1, Delivery: world.Unsequenced})
		time.Sleep(time.Millisecond) // so that pion does not bundle them
	}
	must(receive(t, client, count))(t)
}

func TestNothingStaleFollowsAnOutage(t *testing.T) {
	client, server, proxy := linked(t, webrtc.Options{}, netem.Link{})
	proxy.Set(outage, outage)
	_, before := proxy.Offered()
	send(t, server, world.Message{Data: make([]byte, 1<<20)})
	accepted := uint64(0)
	for ; server.Send(snapshot(1100)) == nil; server.Flush() {
		if accepted += 1100; accepted > 256<<10 {
			t.Fatal("the gate never shut")
		}
	}
	if s := server.Stats(); s.QueueTime == 0 || s.Backlog == 0 || s.Delivered > 0 {
		t.Errorf("in an outage Stats is %+v", s)
	}
	eventually(t, "all that was accepted to leave", func() bool {
		_, offered := proxy.Offered()
		return offered-before > accepted+64<<10
	})
	time.Sleep(200 * time.Millisecond)
	proxy.Set(netem.Link{}, netem.Link{})
	eventually(t, "the gate to open", func() bool { return server.Stats().QueueTime == 0 && server.Stats().Delivered == 1 })
	send(t, server, snapshot(7))
	if got := must(receive(t, client, 2))(t); len(got) != 2 || len(got[0].Data) != 1<<20 || len(got[1].Data) != 7 {
		t.Errorf("%d messages arrived, want the reliable one and the fresh one", len(got))
	}
}

func TestAReaderThatStopsHoldsUpTheSender(t *testing.T) {
	listener := listen(t, webrtc.Options{})
	client, server := connect(t, listener, webrtc.Dialer(urlOf(listener), webrtc.Options{}))
	const count, size = 7, 1 << 20
	for range count {
		send(t, client, world.Message{Data: make([]byte, size)})
	}
	eventually(t, "the inbox to fill", func() bool { return client.Stats().Delivered >= 4 })
	time.Sleep(500 * time.Millisecond)
	if s := client.Stats(); s.Delivered != 4 || s.Backlog < size {
		t.Errorf("with no reader Stats is %+v", s)
	}
	if got := must(receive(t, server, count))(t); len(got) != count {
		t.Errorf("%d of %d messages arrived", len(got), count)
	}
}

func TestAnOversizedMessageEndsItsConnection(t *testing.T) {
	client, server, _ := linked(t, webrtc.Options{MaxMessageBytes: 5000}, netem.Link{})
	send(t, client, world.Message{Data: make([]byte, 5000)}, world.Message{Data: make([]byte, 5001)})
	got, err := receive(t, server, 2)
	if wantError(t, err, "larger than the limit"); len(got) != 1 {
		t.Errorf("%d messages arrived, want the first", len(got))
	}
}

func TestADeadPeerIsFreedAndAnIdleOneKept(t *testing.T) {
	t.Parallel()
	brief := webrtc.Options{Timeout: time.Second}
	listener := listen(t, brief) // its client's own checks are rarer than that
	idleClient, idleServer := connect(t, listener, webrtc.Dialer(urlOf(listener), webrtc.Options{}))
	client, server, proxy := linked(t, brief, netem.Link{})
	proxy.Set(outage, outage)
	start := time.Now()
	for _, conn := range []adapters.Conn{server, client} {
		_, err := receive(t, conn, 1)
		wantError(t, err, "stopped answering")
		t.Logf("ended after %v", time.Since(start))
	}
	time.Sleep(time.Second)
	send(t, idleClient, world.Message{})
	must(receive(t, idleServer, 1))(t)
}

func TestALongSilenceIsOutlasted(t *testing.T) {
	if testing.Short() {
		t.Skip("waits 15 s")
	}
	t.Parallel()
	client, server, proxy := linked(t, webrtc.Options{}, netem.Link{})
	proxy.Set(outage, outage)
	send(t, client, world.Message{})
	time.Sleep(15 * time.Second)
	proxy.Set(netem.Link{}, netem.Link{})
	send(t, server, world.Message{})
	must(receive(t, server, 1))(t)
	must(receive(t, client, 1))(t)
}

type sighting struct{ sent, arrived time.Duration }

// stream sends 220 kB/s of snapshots and 20 events a second. It returns when each snapshot left and arrived.
func stream(b *testing.B, from, to adapters.Conn, length time.Duration, each func(elapsed time.Duration)) (seen []sighting) {
	start, tick := time.Now(), time.NewTicker(50*time.Millisecond)
	defer tick.Stop()
	for time.Since(start) < length {
		select {
		case <-tick.C:
			each(time.Since(start))
			send(b, from, world.Message{Data: make([]byte, 200)})
			for range 10 {
				m := snapshot(1100)
				binary.BigEndian.PutUint64(m.Data, uint64(time.Since(start)))
				if err := from.Send(m); err != nil && !errors.Is(err, adapters.ErrFull) {
					b.Fatal(err)
				}
				from.Flush()
			}
		case <-to.Ready():
			for _, m := range must(to.Receive(nil))(b) {
				if m.Delivery != world.Reliable {
					seen = append(seen, sighting{time.Duration(binary.BigEndian.Uint64(m.Data)), time.Since(start)})
				}
			}
		}
	}
	return seen
}

func tailDelay(seen []sighting) (milliseconds float64) {
	var delays []time.Duration
	for _, s := range seen {
		delays = append(delays, s.arrived-s.sent)
	}
	slices.Sort(delays)
	return delays[len(delays)*99/100].Seconds() * 1000
}

func BenchmarkDelayUnderLoss(b *testing.B) {
	link := netem.Link{Delay: 40 * time.Millisecond, Loss: 0.05}
	for b.Loop() {
		client, server, _ := linked(b, webrtc.Options{Probe: true}, link)
		ours := stream(b, server, client, 10*time.Second, func(time.Duration) {})

		o := enet.Options{HoldThrottle: true}
		listener := must(enet.Listen("127.0.0.1:0", o))(b)
		b.Cleanup(func() { listener.Close() })
		client, server = connect(b, listener, enet.Dialer(proxyTo(b, listener, link).Addr().String(), o))
		theirs := stream(b, server, client, 10*time.Second, func(time.Duration) {})

		b.ReportMetric(tailDelay(ours), "p99-ms")
		b.ReportMetric(tailDelay(ours)/tailDelay(theirs), "p99/enet")
		b.ReportMetric(float64(len(ours))/float64(len(theirs)), "arrivals/enet")
	}
}

func BenchmarkRecoveryFromOutage(b *testing.B) {
	link := netem.Link{Delay: 40 * time.Millisecond, Loss: 0.05}
	for b.Loop() {
		client, server, proxy := linked(b, webrtc.Options{Probe: true}, link)
		var restored time.Duration
		seen := stream(b, server, client, 4500*time.Millisecond, func(elapsed time.Duration) {
			switch {
			case elapsed >= time.Second && elapsed < 2500*time.Millisecond:
				proxy.Set(outage, outage)
			case elapsed >= time.Second && restored == 0:
				proxy.Set(link, link)
				restored = elapsed
			}
		})
		fresh := slices.IndexFunc(seen, func(s sighting) bool { return s.sent >= restored })
		if fresh < 0 {
			b.Fatal("nothing arrived after the outage")
		}
		b.ReportMetric((seen[fresh].arrived-restored).Seconds()*1000, "fresh-ms")
		b.ReportMetric(tailDelay(seen), "p99-ms")
	}
}
