package gns

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"snaprelay/internal/lab/gnspeer"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// holds reports whether the last record that a client got of each object is the one in a snapshot.
func holds(client *gnspeer.Peer, snapshot []byte) bool {
	shown := make([]byte, objects*recordSize)
	for _, m := range client.Messages() {
		for record := range slices.Chunk(m.Data[headerSize:], recordSize) {
			copy(shown[le.Uint32(record)*recordSize:], record)
		}
	}
	return bytes.Equal(shown, snapshot[headerSize:])
}

// The link is clean until the host's last snapshot, so nothing warns the relay of the loss.
func TestALossyLinkEndsRightAfterTheHostStops(t *testing.T) {
	t.Parallel()
	host := gnspeer.Start(t)
	host.SetRate(10_000_000)
	link, err := netem.NewProxy(relay(t, "gns", host.Listen(), "gns", game), netem.Link{}, netem.Link{}, 1)
	check(t, err)
	t.Cleanup(link.Close)
	client := gnspeer.Join(t, link.Addr())
	host.Await("connect", 0)
	play := func(tick int) {
		host.Send(0, world.Message{Data: snapshot(tick), Channel: 1, Delivery: world.Unsequenced})
		time.Sleep(period)
	}

	const last = 10
	for tick := range last {
		play(tick)
	}
	client.Until("the world before the loss", func() bool { return holds(client, snapshot(last-1)) })
	link.Set(netem.Link{}, netem.Link{Loss: 1})
	play(last)
	time.Sleep(600 * time.Millisecond) // the first repeats are lost too
	if holds(client, snapshot(last)) {
		t.Fatal("the last snapshot was not lost")
	}
	link.Set(netem.Link{Loss: 0.05}, netem.Link{Loss: 0.05})
	client.Until("the host's last world", func() bool { return holds(client, snapshot(last)) })
}
