package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// playChatter plays an undescribed game on real sockets, through the relay and relay connect.
// It returns the recording, and the wire bytes a second.
func playChatter(t *testing.T, delivery world.Delivery) (file []byte, down, up int) {
	const rounds, half, anyPort = 200, 10 * time.Millisecond, "127.0.0.1:0"
	open := enet.Options{HoldThrottle: true}
	upstream, local := must(enet.Listen(anyPort, open)), must(enet.Listen(anyPort, open))
	defer upstream.Close()
	cfg := must(conf.Parse("test", fmt.Appendf(nil, "upstream: {address: '%s'}\nlisten: {address: '%s', output: frames}", upstream.Addr(), anyPort)))
	port := must(transports.Listen(cfg.Listen[0].Endpoint, transports.ForPlayers(cfg, cfg.Listen[0], zerolog.Nop())))
	var out bytes.Buffer
	header := recording.Header{Upstream: recording.Link{Address: upstream.Addr().String()}, Listen: recording.Link{Address: port.Addr().String()}}
	writer := must(recording.NewWriter(&out, header, math.MaxInt64))
	relay := must(server.StartOn(cfg, zerolog.Nop(), recording.Tap(enet.Dialer(upstream.Addr().String(), open), writer, time.Now()), port))
	delay := netem.Link{Delay: roundTrip / 2}
	link := must(netem.NewProxy(port.Addr(), delay, delay, 1))
	defer link.Close()
	beside := connect.Start(connect.Options{Listener: local, Relay: enet.Dialer(link.Addr().String(), open)})
	player := must(enet.Dialer(local.Addr().String(), open)(t.Context(), adapters.Hello{Channels: 2}))
	host := must(upstream.Accept(t.Context()))

	say := func(conn adapters.Conn, delivery world.Delivery, data []byte) {
		must(conn.Receive(nil))
		if err := conn.Send(world.Message{Data: data, Channel: 1, Delivery: delivery}); err != nil {
			t.Error(err)
		}
		conn.Flush()
		time.Sleep(half)
	}
	began := time.Now()
	upBefore, downBefore := link.Offered()
	for round := range rounds {
		say(host, delivery, counting(round))
		say(player, world.Sequenced, counting(round)[:100])
	}
	upAfter, downAfter := link.Offered()
	seconds := time.Since(began).Seconds()
	host.Close(t.Context(), 0)
	player.Close(t.Context(), 0)
	if err := errors.Join(beside.Close(), relay.Close()); err != nil {
		t.Error(err)
	}
	must(writer.Close())
	return out.Bytes(), perSecond(int64(downAfter-downBefore), seconds), perSecond(int64(upAfter-upBefore), seconds)
}

func TestEstimatesOfFramesAgreeWithRunsInBothDirections(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays in real time")
	}
	near := func(estimated, measured int) bool { return math.Abs(float64(estimated)/float64(measured)-1) <= 0.1 }
	for name, delivery := range map[string]world.Delivery{"reliable": world.Reliable, "sequenced": world.Sequenced} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A pause of the machine changes which messages share a bundle, and so spoils a run.
			for range 5 {
				file, down, up := playChatter(t, delivery)
				e := inspected(file, Options{}).Trials[0].Estimate
				t.Logf("estimated %d B/s down and %d up, measured %d and %d", e.Frames, e.Upload.Frames, down, up)
				if near(e.Frames, down) && near(e.Upload.Frames, up) {
					return
				}
			}
			t.Error("the estimate is off by more than a tenth")
		})
	}
}
