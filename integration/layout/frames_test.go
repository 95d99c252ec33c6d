package layout

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/world"
)

const intolerant = `
upstream: {address: %q}
listen: {address: "127.0.0.1:0", output: frames}
game:
  name: layout
  layout:
    snapshot:
      channel: 1
      header: [{name: type, type: u8, equals: 5}, {name: tick, type: u32, role: tick}, {name: count, type: u16, role: count}]
      record:
        - {name: id, type: u16, role: id}
        - {name: at, type: f32, count: 3, role: position}
        - {name: rotation, type: f32, count: 4, role: quaternion}
        - {name: health, type: u8}
        - {name: fired, type: u8, role: event}
      trailer: {name: input, type: u32}
`

const headerBytes, recordBytes, motionAt, motionBytes = 7, 32, 2, 28

// snapshotAt lists bodies that circle, in an order that changes, and with some missing for a while.
func snapshotAt(tick int) []byte {
	le := binary.LittleEndian
	data := append(le.AppendUint32([]byte{5}, uint32(tick)), 0, 0)
	for i := range 100 {
		id := (i + tick/20) % 100
		if (id+tick/10)%17 == 0 {
			continue
		}
		sin, cos := math.Sincos(float64(tick)/40 + float64(id))
		s, c := float32(sin), float32(cos)
		data, _ = binary.Append(le.AppendUint16(data, uint16(id)), le, [7]float32{float32(id) + 3*c, 1, 3 * s, 0, s, 0, c})
		data = append(data, byte(id+tick/30), 0)
	}
	if tick%25 == 7 {
		data[len(data)-1] = 1
	}
	le.PutUint16(data[5:], uint16((len(data)-headerBytes)/recordBytes))
	return le.AppendUint32(data, uint32(tick/3))
}

// sameButForRounding allows a millimetre, and half a degree.
func sameButForRounding(got, want []byte) bool {
	if len(got) != len(want) {
		return false
	}
	got = slices.Clone(got)
	for at := headerBytes + motionAt; at+motionBytes < len(got); at += recordBytes {
		var poses [2]world.Pose
		for i, data := range [][]byte{got, want} {
			_, _ = binary.Decode(data[at:], binary.LittleEndian, &poses[i]) // there are enough bytes
		}
		if d := poses[0].Deviation(poses[1]); !(d.Position <= 0.00101 && d.Rotation <= 0.0088) {
			return false
		}
		copy(got[at:][:motionBytes], want[at:])
	}
	return bytes.Equal(got, want)
}

func TestAClientThatToleratesNothingGetsEverySnapshotThroughFrames(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays in real time")
	}
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	log := zerolog.New(t.Output()).Level(zerolog.WarnLevel)
	listener, err := enet.Listen(anyPort, enet.Options{})
	must(t, err)
	defer listener.Close()
	cfg, err := conf.Parse("intolerant.yaml", fmt.Appendf(nil, intolerant, listener.Addr()))
	must(t, err)
	relay, err := server.Start(cfg, log)
	must(t, err)
	defer func() { must(t, relay.Close()) }()
	link, err := netem.NewProxy(relay.Addrs()[0], netem.Link{}, netem.Link{}, 1)
	must(t, err)
	defer link.Close()
	local, err := enet.Listen(anyPort, enet.Options{})
	must(t, err)
	beside := connect.Start(connect.Options{Listener: local, Relay: enet.Dialer(link.Addr().String(), enet.Options{}), Log: log})
	defer func() { must(t, beside.Close()) }()
	client, err := enet.Dialer(local.Addr().String(), enet.Options{})(ctx, adapters.Hello{Channels: 2})
	must(t, err)
	defer client.Close(ctx, 0)
	host, err := listener.Accept(ctx)
	must(t, err)
	defer host.Close(ctx, 0)

	// The host waits for the client in each round, so that a busy machine does not pass for a slow link.
	const rounds = 120
	payload := 0
	for tick := range rounds {
		began := time.Now()
		sent := []world.Message{{Data: snapshotAt(tick), Channel: 1}} // reliable, as ENet makes one of this size
		if tick%10 == 0 {
			sent = append(sent, world.Message{Data: fmt.Append(nil, "chat ", tick), Channel: 1}, world.Message{Data: snapshotAt(tick)[:50], Channel: 1})
		}
		for _, m := range sent {
			must(t, host.Send(m))
			payload += len(m.Data)
		}
		host.Flush()
		got := receive(ctx, t, client, len(sent))
		if len(got) != len(sent) || !sameButForRounding(got[0].Data, sent[0].Data) || !slices.EqualFunc(got[1:], sent[1:], untouched) {
			t.Fatalf("in round %d the client got %v, want %v", tick, got, sent)
		}
		time.Sleep(time.Second/30 - time.Since(began))
	}
	if _, wire := link.Offered(); int(wire) > payload/5 {
		t.Errorf("%d bytes took %d on the wire", payload, wire)
	}
}

func untouched(a, b world.Message) bool {
	return bytes.Equal(a.Data, b.Data) && a.Channel == b.Channel && a.Delivery == b.Delivery
}

func receive(ctx context.Context, t *testing.T, conn adapters.Conn, count int) (got []world.Message) {
	t.Helper()
	for len(got) < count {
		select {
		case <-ctx.Done():
			t.Fatalf("%d of a round's %d messages arrived", len(got), count)
		case <-conn.Ready():
			var err error
			got, err = conn.Receive(got)
			must(t, err)
		}
	}
	return got
}
