package browser

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"snaprelay/internal/lab/headless"
	"snaprelay/internal/lab/netem"
)

const tickTime = 25 * time.Millisecond

var (
	distant = netem.Link{Delay: 20 * time.Millisecond}
	lossy   = netem.Link{Delay: 20 * time.Millisecond, Loss: 0.1}
)

// joinOver joins a relay over an emulated link, which loses nothing yet.
func joinOver(t *testing.T, page *headless.Page, relay netip.AddrPort, o options) *netem.Proxy {
	path := must(netem.NewProxy(relay, distant, distant, 1))
	t.Cleanup(path.Close)
	succeed(t, page, "detour", relay.Port(), path.Addr().Port())
	succeed(t, page, "join", fmt.Sprintf("http://%s/", relay), o)
	return path
}

// traffic returns what a game that speaks JSON sends in each tick: every mode, on a channel of its own.
func traffic(ticks, bodies int) (all [][]message) {
	for tick := range ticks {
		state := fmt.Appendf(nil, `{"tick":%d,"bodies":[`, tick)
		for id := range bodies {
			state = fmt.Appendf(state, `{"id":%d,"x":%.2f,"y":1.50,"asleep":false},`, id, float64(id*id)+float64(tick*(id%3))/7)
		}
		all = append(all, []message{
			{fmt.Appendf(nil, `{"event":"hit","at":%d}`, tick), 0, "reliable"},
			{state, 1, "sequenced"},
			{fmt.Appendf(nil, `{"sound":"step","at":%d}`, tick), 2, "unsequenced"},
		})
	}
	return all
}

// exchange plays traffic both ways, and expects every reliable message and a share of the others, unchanged.
func exchange(t *testing.T, page *headless.Page, host scriptedHost, ticks int, share float64) {
	t.Helper()
	up, down := traffic(ticks, 4), traffic(ticks, 20)
	succeed(t, page, "play", up, tickTime.Milliseconds())
	for _, tick := range down {
		host.send(tick...)
		time.Sleep(tickTime)
	}
	var atHost, atPage []message
	for len(onChannel(atHost, 0)) < ticks {
		got, ended := host.receive(1)
		if atHost = append(atHost, got...); ended != nil {
			t.Fatal(ended)
		}
	}
	for len(onChannel(atPage, 0)) < ticks {
		atPage = append(atPage, pageReceives(page, 1)...)
	}
	expectTraffic(t, "the host", atHost, slices.Concat(up...), share)
	expectTraffic(t, "the page", atPage, slices.Concat(down...), share)
}

func onChannel(all []message, channel uint8) []message {
	return slices.DeleteFunc(slices.Clone(all), func(m message) bool { return m.Channel != channel })
}

func expectTraffic(t *testing.T, where string, got, sent []message, share float64) {
	t.Helper()
	expectMessages(t, where, onChannel(got, 0), onChannel(sent, 0)...)
	for channel := uint8(1); channel <= 2; channel++ {
		arrived, left := onChannel(got, channel), onChannel(sent, channel)
		t.Logf("%s got %d of %d on channel %d", where, len(arrived), len(left), channel)
		if float64(len(arrived)) < share*float64(len(left)) {
			t.Errorf("%s got %d of %d messages on channel %d", where, len(arrived), len(left), channel)
		}
		for _, m := range arrived {
			at := slices.IndexFunc(left, m.equals)
			if at < 0 {
				t.Fatalf("%s got %v, %q, which is changed, repeated or out of order", where, m, m.Data)
			}
			if left = slices.Delete(left, at, at+1); m.Delivery == "sequenced" {
				left = left[at:]
			}
		}
	}
}
