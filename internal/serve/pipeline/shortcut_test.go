package pipeline_test

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

// overENet runs a player's loop between two real ENet links, and returns their far ends.
func overENet(tb testing.TB) (client, host adapters.Conn) {
	must := func(err error) {
		if tb.Helper(); err != nil {
			tb.Fatal(err)
		}
	}
	listen := func() (adapters.Listener, adapters.Dialer) {
		l, err := enet.Listen("127.0.0.1:0", enet.Options{HoldThrottle: true})
		must(err)
		tb.Cleanup(func() { must(l.Close()) })
		return l, enet.Dialer(l.Addr().String(), enet.Options{})
	}
	front, dialFront := listen()
	back, dialBack := listen()
	client, err := dialFront(tb.Context(), adapters.Hello{Channels: 3})
	must(err)
	conn, err := front.Accept(tb.Context())
	must(err)
	limits := conf.DefaultLimits()
	limits.UpstreamRate, limits.EarlyBytes = 1<<30, 1<<30
	var running sync.WaitGroup
	running.Go(func() {
		pipeline.New(conn, pipeline.Options{Dial: dialBack, Limits: limits, Log: zerolog.New(zerolog.NewTestWriter(tb)).Level(zerolog.WarnLevel)}).Run(tb.Context())
	})
	tb.Cleanup(func() {
		running.Wait()
		client.Close(context.Background(), 0)
	})
	host, err = back.Accept(tb.Context())
	must(err)
	return client, host
}

// Several goroutines take turns at one player's state here, which the race detector watches.
func TestMessagesKeepTheirOrderWhoeverForwardsThem(t *testing.T) {
	const count = 2000
	client, host := overENet(t)
	var ends sync.WaitGroup
	for _, conn := range []adapters.Conn{client, host} {
		ends.Go(func() {
			var got []world.Message
			var err error
			for sent := 0; len(got) < count || sent < count; got, err = conn.Receive(got) {
				if err != nil {
					t.Errorf("after %d messages: %v", len(got), err)
					return
				} else if sent == count {
					<-conn.Ready()
				} else if conn.Send(event(sent, []int{0, 0, 0, 0, 100, 20_000}[sent%600/100])) == nil {
					sent++
				}
				conn.Flush()
			}
			for i, m := range got {
				if m.Data[1] != byte(i) {
					t.Errorf("message %d has the number %d", i, m.Data[1])
					break
				}
			}
		})
	}
	ends.Wait()
}

// BenchmarkForwarding counts the allocations of the whole process, for a message there and back.
func BenchmarkForwarding(b *testing.B) {
	for name, m := range map[string]world.Message{
		"unreliable": {Data: make([]byte, 100), Delivery: world.Sequenced}, "reliable": event(0, 100), "fragments": event(0, 10_000),
	} {
		b.Run(name, func(b *testing.B) {
			client, host := overENet(b)
			var got []world.Message
			var before, after runtime.MemStats
			const warmUp, trips = 1000, 10_000
			for i := range warmUp + trips {
				if i == warmUp {
					runtime.ReadMemStats(&before)
				}
				for _, way := range [2][2]adapters.Conn{{client, host}, {host, client}} {
					_ = way[0].Send(m)
					way[0].Flush()
					for got = got[:0]; len(got) == 0; got, _ = way[1].Receive(got) {
						<-way[1].Ready()
					}
					way[1].(adapters.Recycler).Recycle(got[0].Data)
				}
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(after.Mallocs-before.Mallocs)/(2*trips), "allocations/message")
		})
	}
}
