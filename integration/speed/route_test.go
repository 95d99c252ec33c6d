package speed

import (
	"bytes"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/integration/internal/program"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// route is a host and a player, with a link somewhere between them.
type route struct {
	senders [2]adapters.Conn
	link    *netem.Proxy
	wire    [2]float64 // bytes a second

	mu     sync.Mutex
	sent   [2]map[uint8][]timed // by channel, and not yet seen to arrive
	count  int
	delays []time.Duration
	faults []string
}

type timed struct {
	world.Message
	at time.Time
}

// openRoute joins a host over a link that leads to some address. For frames, the player is behind relay connect.
func openRoute(b *testing.B, host adapters.Listener, address netip.AddrPort, link netem.Link, output string) *route {
	r := &route{sent: [2]map[uint8][]timed{{}, {}}}
	var err error
	r.link, err = netem.NewProxy(address, link, link, 1)
	must(b, err)
	b.Cleanup(r.link.Close)
	if address = r.link.Addr(); output == "frames" {
		address = program.Start(b, relayBinary(b), "connect", "--relay", "enet://"+address.String(), "--listen", anyPort).Address()
	}
	// With the throttle open, only the link loses messages.
	r.senders[toHost], err = enet.Dialer(address.String(), enet.Options{HoldThrottle: true})(b.Context(), adapters.Hello{Channels: 8})
	must(b, err)
	r.senders[toPlayer], err = host.Accept(b.Context())
	must(b, err)
	return r
}

// play runs both ends. They go on receiving until the benchmark ends.
func (r *route) play(b *testing.B, s script) {
	began := time.Now()
	for way, conn := range r.senders {
		inBackground(b, func(ctx context.Context) { r.runEnd(ctx, conn, way, s, began) })
	}
	upBefore, downBefore := r.link.Offered()
	time.Sleep(s[len(s)-1].at + 100*time.Millisecond)
	up, down := r.link.Offered()
	r.wire[toPlayer], r.wire[toHost] = float64(down-downBefore)/time.Since(began).Seconds(), float64(up-upBefore)/time.Since(began).Seconds()
}

func (r *route) runEnd(ctx context.Context, conn adapters.Conn, way int, s script, began time.Time) {
	defer conn.Close(ctx, 0)
	for due := time.NewTimer(0); ; {
		select {
		case <-due.C:
			r.send(conn, way, s[0].messages[way])
			if s = s[1:]; len(s) > 0 {
				due.Reset(time.Until(began.Add(s[0].at)))
			}
		case <-conn.Ready():
			messages, _ := conn.Receive(nil)
			r.note(1-way, messages)
		case <-ctx.Done():
			return
		}
	}
}

func (r *route) send(conn adapters.Conn, way int, messages []world.Message) {
	r.mu.Lock()
	for _, m := range messages {
		if err := conn.Send(m); err != nil {
			r.faults = append(r.faults, err.Error())
		}
		r.sent[way][m.Channel], r.count = append(r.sent[way][m.Channel], timed{m, time.Now()}), r.count+1
	}
	r.mu.Unlock()
	conn.Flush()
}

// note matches each arrival with what was sent. Games repeat themselves, so an unreliable one is taken for the latest that it can be.
func (r *route) note(way int, messages []world.Message) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range messages {
		sent, found := r.sent[way][m.Channel], -1
		for i, s := range sent {
			if s.Delivery == m.Delivery && bytes.Equal(s.Data, m.Data) && (found < 0 || m.Delivery != world.Reliable && now.Sub(s.at) >= 40*time.Millisecond) {
				found = i
			}
			if m.Delivery == world.Reliable && s.Delivery == world.Reliable {
				break
			}
		}
		if found < 0 {
			r.faults = append(r.faults, fmt.Sprintf("a message of %d bytes on channel %d was altered or is out of order", len(m.Data), m.Channel))
			continue
		}
		r.delays, r.sent[way][m.Channel] = append(r.delays, now.Sub(sent[found].at)), slices.Delete(sent, found, found+1)
	}
}

// verdict returns the median delay, and the percentage of messages that never came.
func (r *route) verdict(b *testing.B) (delay time.Duration, missing float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.faults) > 0 {
		b.Errorf("%d faults, the first: %s", len(r.faults), r.faults[0])
	}
	slices.Sort(r.delays)
	return r.delays[len(r.delays)/2], 100 * float64(r.count-len(r.delays)) / float64(r.count)
}
