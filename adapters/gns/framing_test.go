package gns

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
	"snaprelay/world"
)

func TestAHeaderCarriesAnyChannelAndMode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hello := adapters.Hello{Data: rapid.Uint32().Draw(t, "data"), Channels: rapid.IntRange(1, mostChannels).Draw(t, "channels")}
		from, to := newFraming(hello), newFraming(adapters.Hello{})
		if _, err := to.read(nil, 0, helloMessage(hello)); err != nil || to.hello != hello {
			t.Fatalf("the greeting reads as %+v, %v", to.hello, err)
		}
		for range 20 {
			m := world.Message{
				Data:     append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")...),
				Channel:  uint8(rapid.IntRange(0, hello.Channels-1).Draw(t, "channel")),
				Delivery: world.Delivery(rapid.IntRange(0, 2).Draw(t, "mode")),
			}
			m.StaysUnreliable = m.Delivery != world.Reliable && rapid.Bool().Draw(t, "stays")
			got, err := to.read(nil, m.Channel%lanes, append(from.header(nil, m), m.Data...))
			if from.noteSent(m); err != nil || !reflect.DeepEqual(got, []world.Message{m}) {
				t.Fatalf("%+v reads as %+v, %v", m, got, err)
			}
		}
	})
}

func FuzzFraming(f *testing.F) {
	f.Add(uint8(7), helloMessage(adapters.Hello{Channels: 3}), []byte{0x1f})
	f.Add(uint8(0), []byte{0x40, 1, 0, 1, 0, 9}, []byte{0, 9})
	f.Add(uint8(7), []byte{0x1f}, []byte{0x40})
	f.Fuzz(func(t *testing.T, lane uint8, first, second []byte) {
		to := newFraming(adapters.Hello{})
		for _, data := range [][]byte{first, second} {
			got, _ := to.read(nil, lane%lanes, data)
			for _, m := range got {
				if m.Channel == mostChannels || m.Delivery > world.Unsequenced {
					t.Fatalf("read %+v", m)
				}
			}
		}
	})
}

func TestAnyDisconnectDataCrossesAsAReason(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.OneOf(rapid.Uint32(), rapid.Uint32Range(plainReason-1, lastReason+1)).Draw(t, "data")
		reason, text := reasonOf(data, "bye")
		if ended := endOf(native.ClosedByPeer, reason, text); ended.Data != data || ended.Cause != nil {
			t.Fatalf("reason %d %q reads as %v", reason, text, ended)
		}
	})
	if endOf(native.ClosedByPeer, 5003, "timed out").Cause == nil || endOf(native.Failed, 1000, "").Cause == nil {
		t.Error("a failure reads as a goodbye")
	}
}
