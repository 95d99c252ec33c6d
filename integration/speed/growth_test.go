package speed

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// The game of testdata/cgame/protocol.h.
const (
	tickRate                        = 30
	eventChannel, stateChannel      = 0, 1
	welcome, spawn, snapshot, input = 1, 2, 5, 6
)

// BenchmarkGrowth compares a layout game with itself at ten times the players, and at ten times the objects.
// Every object is in every snapshot, and one in four moves.
func BenchmarkGrowth(b *testing.B) {
	type size struct{ players, objects int }
	for name, sizes := range map[string][2]size{"players": {{26, 30}, {260, 30}}, "objects": {{4, 300}, {4, 3000}}} {
		var small cost
		for i, s := range sizes {
			b.Run(fmt.Sprintf("%s/%d players of %d objects", name, s.players, s.objects), func(b *testing.B) {
				c := playLayoutGame(b, s.players, s.objects)
				if c.report(b); i == 0 {
					small = c
				} else if small != (cost{}) {
					b.ReportMetric(c.cores/small.cores, "times-the-CPU")
					b.ReportMetric(c.megabytes/small.megabytes, "times-the-memory")
				}
			})
		}
	}
}

func playLayoutGame(b *testing.B, players, objects int) cost {
	example, err := os.ReadFile("../../conf/layout-cgame.yaml")
	must(b, err)
	game, _, _ := strings.Cut(string(example), "upstream:")
	listener := listen(b)
	relay, address := startRelay(b, game, listener.Addr(), "native")

	joined := make(chan [2]adapters.Conn, players)
	var received atomic.Int64
	inBackground(b, func(ctx context.Context) { runLayoutGame(ctx, joined, objects, &received) })
	for range players {
		client := dial(b, address, "native")
		guest, err := listener.Accept(b.Context())
		must(b, err)
		joined <- [2]adapters.Conn{guest, client}
	}
	c := watch(b, relay)[0]
	if want := int64(players * tickRate * int(window.Seconds())); received.Load() < want {
		b.Errorf("the players received %d snapshots, want at least %d", received.Load(), want)
	}
	return c
}

// runLayoutGame plays both ends of every pair of connections, the host's and the player's.
func runLayoutGame(ctx context.Context, joined chan [2]adapters.Conn, objects int, received *atomic.Int64) {
	var pairs [][2]adapters.Conn
	ticks := time.Tick(time.Second / tickRate)
	for tick := uint32(1); ; {
		select {
		case pair := <-joined:
			defer pair[0].Close(ctx, 0)
			defer pair[1].Close(ctx, 0)
			pairs = append(pairs, pair)
			send(pair[0], eventChannel, world.Reliable, introductions(len(pairs), objects)...)
		case <-ticks:
			state := snapshotAt(tick, objects)
			tick++
			for _, pair := range pairs {
				_, _ = pair[0].Receive(nil) // a lost player shows in the count
				send(pair[0], stateChannel, world.Sequenced, state)
				messages, _ := pair[1].Receive(nil)
				received.Add(int64(len(messages)))
				send(pair[1], stateChannel, world.Sequenced, binary.LittleEndian.AppendUint32([]byte{input, 0, 0, 0}, tick))
			}
		case <-ctx.Done():
			return
		}
	}
}

func send(conn adapters.Conn, channel uint8, delivery world.Delivery, messages ...[]byte) {
	for _, data := range messages {
		_ = conn.Send(world.Message{Data: data, Channel: channel, Delivery: delivery}) // a refusal shows in the count
	}
	conn.Flush()
}

func introductions(player, objects int) [][]byte {
	order := binary.LittleEndian
	messages := [][]byte{order.AppendUint32(order.AppendUint16([]byte{welcome, 0}, uint16(player)), math.MaxUint32)}
	for id := range uint32(objects) {
		owner := uint16(0)
		if id == 0 {
			owner = uint16(player)
		}
		messages = append(messages, append(order.AppendUint32(order.AppendUint16([]byte{spawn, 0}, owner), id), "crate\x00\x00\x00\x00\x00\x00\x00"...))
	}
	return messages
}

func snapshotAt(tick uint32, objects int) []byte {
	order := binary.LittleEndian
	data := order.AppendUint32(order.AppendUint32(order.AppendUint16([]byte{snapshot, 0}, uint16(objects)), tick), 0)
	for id := range uint32(objects) {
		angle := float64(id)
		if id%4 == 0 {
			angle += float64(tick) / tickRate
		}
		sin, cos := math.Sincos(angle)
		data = order.AppendUint32(data, id)
		for _, value := range []float64{float64(id%60) + cos, 0, float64(id/60) + sin, 0, sin, 0, cos} {
			data = order.AppendUint32(data, math.Float32bits(float32(value)))
		}
		data = append(data, 100, 0, 0, 0)
	}
	return data
}
