package tesseraweb

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

// loop receives the packets that it is sent.
type loop struct {
	dialect.Conn
	packets []world.Message
}

func (l *loop) SendPackets(channel uint8, _ world.Delivery, packets ...[]byte) error {
	for _, p := range packets {
		l.packets = append(l.packets, world.Message{Channel: channel, Data: p})
	}
	return nil
}

func (l *loop) Receive(into []world.Message) ([]world.Message, error) {
	into, l.packets = append(into, l.packets...), nil
	return into, nil
}

func (*loop) Reject(cause error) error { return cause }

func TestMessagesArriveWholeUpToTheLimit(t *testing.T) {
	const limit = 64 << 10
	random, earlier := rand.NewChaCha8([32]byte{}), world.Message{Data: []byte("earlier")}
	for _, mode := range []world.Delivery{world.Reliable, world.Sequenced} {
		for _, size := range []int{0, 1, largestPiece, largestPiece + 1, 2 * largestPiece, limit, limit + 1} {
			c, data := plan.Wrap(new(loop), limit), make([]byte, size)
			_, _ = random.Read(data)
			if err := c.Send(world.Message{Data: data, Delivery: mode, StaysUnreliable: true}); err != nil {
				t.Fatal(err)
			}
			got, err := c.Receive([]world.Message{earlier})
			over := size > limit
			if errors.Is(err, errTooLarge) != over || (len(got) == 1) != over || !bytes.Equal(got[0].Data, earlier.Data) || !over && !bytes.Equal(got[1].Data, data) {
				t.Errorf("%d bytes in mode %d: %d messages, %v", size, mode, len(got)-1, err)
			}
		}
	}
}

func TestABadPacketEndsTheConnectionAfterTheGoodOnes(t *testing.T) {
	for want, bad := range map[string]world.Message{
		"is empty":           {},
		"on r starts with 3": {Data: []byte{3}},
		"on u starts with 1": {Data: []byte{more}, Channel: unreliable},
	} {
		good := world.Message{Data: []byte{whole, 7}}
		got, err := plan.Wrap(&loop{packets: []world.Message{good, bad, good}}, 100).Receive(nil)
		if len(got) != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d messages and %v, want one and %q", len(got), err, want)
		}
	}
}

// FuzzReceive reads its input as packets, each after a byte that gives its channel and length.
func FuzzReceive(f *testing.F) {
	f.Add([]byte{4, more, 7, 4, last, 8, 5, whole, 9})
	f.Fuzz(func(t *testing.T, input []byte) {
		const limit = 100
		var l loop
		for len(input) > 0 {
			end := min(len(input), 1+int(input[0]>>1))
			l.packets, input = append(l.packets, world.Message{Channel: input[0] & 1, Data: input[1:end]}), input[end:]
		}
		got, _ := plan.Wrap(&l, limit).Receive(nil)
		for _, m := range got {
			if m.Channel >= channels || len(m.Data) > limit {
				t.Fatalf("%d bytes came on channel %d", len(m.Data), m.Channel)
			}
		}
	})
}
