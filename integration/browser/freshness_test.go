package browser

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/internal/lab/netem"
	"snaprelay/world"
)

// stamped is a game whose objects each hold the time at which the host sent them.
const stamped = `
game:
  name: layout
  layout:
    client: {omission: true, splitting: true}
    snapshot:
      channel: 0
      forget_after: 1m
      record: [{name: id, type: u32, role: id}, {name: sent, type: u32}]
listen: [{transport: webrtc, address: '127.0.0.1:0'}]`

// The host offers four times what the link carries, and the link would queue all of it: by the end, for 18 s.
func TestStateStaysFreshOnANarrowWebSocket(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays in real time")
	}
	t.Parallel()
	const objects, rate, length = 500, 40_000, 6 * time.Second
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), stamped)
	link := must(netem.NewStream(relay.Addrs()[0], rate))
	defer link.Close()
	player := must(webrtc.WebSocketDialer(fmt.Sprintf("http://%s", link.Addr()), webrtc.Options{})(t.Context(), adapters.Hello{Channels: 1}))
	host := listener.script(t)
	playing, stop := context.WithTimeout(t.Context(), length)
	defer stop()
	defer player.Close(playing, 0)

	var ages []time.Duration // in the second half
	for began, ticks := time.Now(), time.Tick(tickTime); playing.Err() == nil; {
		select {
		case <-ticks:
			var snapshot []byte
			for id := range uint32(objects) {
				snapshot = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(snapshot, id+1), uint32(time.Since(began).Microseconds()))
			}
			host.send(message{snapshot, 0, deliveries[world.Sequenced]})
		case <-player.Ready():
			for _, m := range must(player.Receive(nil)) {
				for record := range slices.Chunk(m.Data, 8) {
					if now := time.Since(began); now > length/2 {
						ages = append(ages, now-time.Duration(binary.LittleEndian.Uint32(record[4:]))*time.Microsecond)
					}
				}
			}
		}
	}
	if len(ages) < objects {
		t.Fatalf("only %d updates arrived", len(ages))
	}
	slices.Sort(ages)
	median := ages[len(ages)/2]
	t.Logf("%.0f B/s of state, %v old at the median and %v at the 99th percentile", float64(8*len(ages))/(length/2).Seconds(), median, ages[len(ages)*99/100])
	if median > time.Second {
		t.Error("state is stale")
	}
}
