package pipeline_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/adapters/steam"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// way is what lies between the loop and the client.
type way struct {
	name          string
	steam, tunnel bool
	compression   string
}

var ways = []way{{name: "native"}, {name: "steam", steam: true}, {name: "tunnel", tunnel: true},
	{name: "zstd", tunnel: true, compression: tunnel.Zstd}, {name: "steam tunnel", steam: true, tunnel: true}}

func (r *rig) joinBy(w way, link memory.Link) {
	r.must(r.front.Close())
	r.front = memory.Listen(memory.Options{ToDialer: link, ToListener: memory.Link{Delay: link.Delay}, Probe: true})
	var listener adapters.Listener = r.front
	if w.steam {
		listener = steam.Listen(r.front, steam.Options{})
	}
	accepted := make(chan adapters.Conn)
	go func() {
		conn, err := listener.Accept(r.Context())
		if err == nil && w.tunnel {
			welcome, _ := tunnel.Welcome{}.Compressing(w.compression, nil)
			conn, err = tunnel.Accept(r.Context(), conn, welcome, 1<<20)
		}
		if err != nil {
			r.Error(err)
		}
		accepted <- conn
	}()
	var err error
	if hello := (adapters.Hello{Channels: 4}); w.tunnel {
		r.client, _, err = tunnel.Dial(r.Context(), r.front.Dial, hello, 32<<20)
	} else {
		r.client, err = r.front.Dial(r.Context(), hello)
	}
	r.must(err)
	r.run(<-accepted)
	r.host, err = r.back.Accept(r.Context())
	r.must(err)
}

func TestADownloadTakesItsTimeAtTheRateAndHoldsUpNothingElse(t *testing.T) {
	for _, w := range ways {
		for _, piece := range []int{500 << 10, 16 << 10, 1000} {
			for _, shaping := range []string{"game", "rate", "none"} {
				if testing.Short() && (piece == 1000 || shaping == "rate" || w.tunnel && w.compression == "") {
					continue
				}
				if shaping != "none" || w.steam { // which has a rate of its own
					t.Run(fmt.Sprint(w.name, "/", piece, "/", shaping), func(t *testing.T) {
						virtually(t, func(r *rig) { r.download(w, piece, shaping) })
					})
				}
			}
		}
	}
}

// dammed is a connection whose messages can be kept from the loop.
type dammed struct {
	adapters.Conn
	shut atomic.Bool
}

func (d *dammed) Receive(into []world.Message) ([]world.Message, error) {
	if d.shut.Load() {
		return into, nil
	}
	return d.Conn.Receive(into)
}

func (r *rig) download(w way, piece int, shaping string) {
	const size, rate, step, delay = 1000 << 10, 256 << 10, 10 * time.Millisecond, 20 * time.Millisecond
	if shaping == "game" {
		r.describe()
	}
	// Without shaping, only what waits in the relay is a download, so the loop must find it all at once.
	upstream := new(dammed)
	if shaping != "none" {
		r.options.Shaping.Rate = rate
	} else {
		r.options.Dial = func(ctx context.Context, hello adapters.Hello) (_ adapters.Conn, err error) {
			upstream.Conn, err = r.back.Dial(ctx, hello)
			return upstream, err
		}
	}
	r.joinBy(w, memory.Link{Delay: delay, Rate: 300_000})
	r.send(r.host, spawn(1))
	r.discardAfter(time.Second, r.client)

	noise := rand.NewChaCha8([32]byte{})
	var want, got []byte
	upstream.shut.Store(true)
	for range size / piece {
		m := event(0, piece-2)
		_, _ = noise.Read(m.Data[2:])
		want = append(want, m.Data...)
		r.send(r.host, m)
	}
	synctest.Wait()
	upstream.shut.Store(false)
	var took, stalest time.Duration
	var heard [4]time.Duration // when each channel's newest message was sent
	for n := 0; len(got) < len(want) && took < time.Minute; n++ {
		if n%3 == 0 {
			r.send(r.host, snapshot(uint32(n+1), 1, float32(n)),
				world.Message{Data: []byte{200, byte(n), byte(n >> 8)}},
				world.Message{Data: []byte{200, byte(n), byte(n >> 8)}, Channel: 3, Delivery: world.Sequenced})
		}
		messages, _ := r.after(step, r.client)
		took += step
		for _, m := range messages {
			switch m.Channel {
			case 2:
				got = append(got, m.Data...)
			case 1:
				heard[1] = cmp.Or(time.Duration(shown([]world.Message{m})[1])*step, heard[1])
			default:
				heard[m.Channel] = time.Duration(int(m.Data[1])|int(m.Data[2])<<8) * step
			}
		}
		stalest = max(stalest, took-min(heard[0], heard[1], heard[3]))
	}
	least := time.Duration(len(want)) * time.Second / rate
	r.Logf("%v, against %v for its bytes alone; other messages were at most %v old", took, least, stalest)
	if !bytes.Equal(got, want) || took < least || took > least*5/4 || stalest > 150*time.Millisecond {
		r.Errorf("%d of %d bytes arrived", len(got), len(want))
	}
}

func TestAnObjectDoesNotWaitForAnotherChannelsDownload(t *testing.T) {
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			virtually(t, func(r *rig) {
				r.describe()
				r.options.Shaping.Rate = 100_000
				r.joinBy(w, memory.Link{Delay: 20 * time.Millisecond})
				download := event(0, 400_000)
				_, _ = rand.NewChaCha8([32]byte{}).Read(download.Data[2:])
				r.send(r.host, download)
				time.Sleep(time.Millisecond)
				r.send(r.host, spawn(1), snapshot(1, 1, 5))
				if messages, _ := r.after(500*time.Millisecond, r.client); shown(messages)[1] != 5 {
					r.Errorf("the client has %v in %d messages", shown(messages), len(messages))
				}
			})
		})
	}
}
