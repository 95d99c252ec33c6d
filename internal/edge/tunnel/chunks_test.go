package tunnel

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/world"
)

func large(n, size int, mode world.Delivery) world.Message {
	return world.Message{Data: noise(uint64(n), size), Delivery: mode, StaysUnreliable: true}
}

func TestALargeUnreliableMessageTravelsInSingleUnreliableDatagrams(t *testing.T) {
	oversizeFrame := large(1, 5000, world.Unsequenced)
	oversizeFrame.Channel = frame.Channel
	for _, m := range []world.Message{oversizeFrame, large(2, tapeOverhead.Payload, world.Sequenced), large(3, testLimit, world.Sequenced)} {
		raw := newEnd(t, Welcome{}, testLimit).send(m)
		for _, chunk := range raw {
			if len(chunk.Data) > tapeOverhead.Payload || chunk.Delivery == world.Reliable {
				t.Fatalf("a chunk is %s", describe(chunk))
			}
		}
		slices.Reverse(raw)
		newEnd(t, Welcome{}, testLimit).expect(raw, m)
	}
}

// The carrier here loses and reorders datagrams, and drops a sequenced one that is late, as ENet does.
func TestSequencedMessagesStayInOrderWhateverHappensToTheirChunks(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		from, to := newEnd(t, Welcome{}, testLimit), newEnd(t, Welcome{}, testLimit)
		var sent []world.Message
		for n := range 60 {
			m := large(n, 10+random.IntN(4000), world.Sequenced)
			m.StaysUnreliable = len(m.Data) >= tapeOverhead.Payload
			sent = append(sent, m)
			from.send(m)
		}
		order := make([]int, len(from.tape.sent))
		for i := range order {
			order[i] = i
			if other := max(i-random.IntN(4), 0); random.IntN(3) == 0 {
				order[i], order[other] = order[other], order[i]
			}
		}
		var raw []world.Message
		newest := -1
		for _, i := range order {
			if m := from.tape.sent[i]; random.IntN(20) > 0 && (m.Delivery == world.Unsequenced || i > newest) {
				if raw = append(raw, m); m.Delivery == world.Sequenced {
					newest = i
				}
			}
		}
		got, err := to.take(raw...)
		if err != nil || len(got) < len(sent)/3 {
			t.Fatalf("seed %d: %d messages arrived; error %v", seed, len(got), err)
		}
		for _, m := range got {
			at := slices.IndexFunc(sent, func(s world.Message) bool { return same(s, m) })
			if at < 0 {
				t.Fatalf("seed %d: %s is late, repeated or damaged", seed, describe(m))
			}
			sent = sent[at+1:]
		}
	}
}

func TestAnIncompleteMessageExpiresAndIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := newEnd(t, Welcome{}, testLimit), newEnd(t, Welcome{}, testLimit)
		slow := large(1, 3000, world.Unsequenced)
		raw := from.send(slow)
		for _, chunk := range raw[1:] {
			to.expect([]world.Message{chunk})
			time.Sleep(chunkLifetime)
		}
		to.expect(raw[:1], slow)

		raw = from.send(large(2, 3000, world.Unsequenced))
		to.expect(raw[1:])
		time.Sleep(chunkLifetime + 1)
		to.expect(nil)
		if held, counted := to.chunks.bytes, to.Stats().Discarded; held != 0 || counted != 1 {
			t.Errorf("%d bytes are held, and %d messages were counted", held, counted)
		}
		to.expect(raw[:1])
	})
}

func TestIncompleteMessagesAreBoundedAndTheNewestCompletes(t *testing.T) {
	const limit = 100_000
	for _, size := range []int{1300, limit / 2} {
		from, to := newEnd(t, Welcome{}, testLimit), newEnd(t, Welcome{}, limit)
		for n := range 100 {
			to.expect(from.send(large(n, size, world.Unsequenced))[1:])
			if to.chunks.bytes > 2*limit || len(to.chunks.pending) > mostIncomplete {
				t.Fatalf("%d messages of %d bytes are held", len(to.chunks.pending), to.chunks.bytes)
			}
		}
		whole := large(0, limit, world.Unsequenced)
		to.expect(from.send(whole), whole)
	}
}

func TestAMessageWhoseLaterChunksAreRefusedIsLostAndCounted(t *testing.T) {
	e := newEnd(t, Welcome{}, testLimit)
	e.tape.room = 2
	e.send(large(1, 5000, world.Sequenced))
	if err := e.Send(large(2, 5000, world.Sequenced)); !errors.Is(err, adapters.ErrFull) || e.Stats().Discarded != 1 {
		t.Errorf("error %v, and %+v", err, e.Stats())
	}
}
