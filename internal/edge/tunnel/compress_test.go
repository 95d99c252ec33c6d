package tunnel

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"snaprelay/adapters"
	"snaprelay/world"
)

func everyCompression(t testing.TB) map[string]Welcome {
	all := map[string]Welcome{Uncompressed: {}}
	for name, dictionary := range map[string][]byte{"": nil, ", raw": event(1000), ", trained": trainedDictionary(t)} {
		all[Zstd+name], all[S2+name] = compressing(t, Zstd, dictionary), compressing(t, S2, dictionary)
	}
	return all
}

func TestAnyMessageArrivesAsItLeftAndItsCostIsAccountedFor(t *testing.T) {
	for name, welcome := range everyCompression(t) {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			from, to := newEnd(t, welcome, testLimit), newEnd(t, compressing(t, welcome.Compression, welcome.Dictionary), testLimit)
			for n := range 200 {
				size := random.IntN([]int{20, 300, 3000, 40_000}[n%4])
				m := world.Message{Data: noise(uint64(n), size), Channel: uint8(random.IntN(3)), Delivery: world.Delivery(random.IntN(3))}
				copy(m.Data, bytes.Repeat(event(n), random.IntN(2+size/50)))
				m.StaysUnreliable = m.Delivery != world.Reliable && size >= tapeOverhead.Payload && random.IntN(2) == 0

				before := from.Stats()
				raw := from.send(m)
				to.expect(raw, m)
				wire := 0
				for _, r := range raw {
					wire += tapeOverhead.Cost(len(r.Data))
				}
				if len(raw) == 1 && len(raw[0].Data) > size+1 {
					t.Fatalf("%d bytes grew to %d", size, len(raw[0].Data))
				}
				after := from.Stats()
				accounted := tapeOverhead.Cost(size+1) + int(after.Upkeep-before.Upkeep) - int(after.Saved-before.Saved)
				inPieces := m.Delivery == world.Reliable && size > pieceBytes // each may leave a datagram partly filled
				if wire != accounted && (!inPieces || wire < accounted || wire > accounted+len(raw)*64) {
					t.Fatalf("%s took %d bytes, and %d are accounted for", describe(m), wire, accounted)
				}
			}
			if saved := from.Stats().Saved; (saved > 100_000) != (name != Uncompressed) {
				t.Errorf("%d bytes were saved", saved)
			}
		})
	}
}

func TestADictionaryHalvesAShortEvent(t *testing.T) {
	for name, welcome := range everyCompression(t) {
		plain := event(321)
		sent := newEnd(t, welcome, testLimit).send(world.Message{Data: plain})[0].Data
		if halved := len(sent) < len(plain)/2; halved != (welcome.Dictionary != nil) {
			t.Errorf("%s: %d bytes became %d", name, len(plain), len(sent))
		}
	}
}

func TestMessagesBeyondTheBoundOfDecompressionStillArrive(t *testing.T) {
	for _, method := range []string{Zstd, S2} {
		welcome := compressing(t, method, nil)
		from, to := newEnd(t, welcome, testLimit), newEnd(t, welcome, testLimit)
		for _, size := range []int{mostExpanded, mostExpanded + 1} {
			for _, m := range []world.Message{{}, {Delivery: world.Sequenced, StaysUnreliable: true}} {
				m.Data = make([]byte, size)
				to.expect(from.send(m), m)
			}
		}
	}
}

func compressed(c compressor, size int) world.Message {
	return world.Message{Data: append([]byte{flagCompressed}, c.compress(nil, make([]byte, size))...)}
}

func TestWhatCannotBeDecompressedEndsTheConnectionWithItsCause(t *testing.T) {
	// A stream does not state its size in advance.
	var stream bytes.Buffer
	w, err := zstd.NewWriter(&stream, zstd.WithWindowSize(1<<20))
	must(t, err)
	_, err = w.Write(make([]byte, 8*mostExpanded))
	must(t, err)
	must(t, w.Close())

	z, s := compressing(t, Zstd, nil), compressing(t, S2, nil)
	for _, c := range []struct {
		welcome Welcome
		m       world.Message
		want    string
	}{
		{z, compressed(z.compressor, mostExpanded+1), "expands to more than 2097152 bytes"},
		{s, compressed(s.compressor, mostExpanded+1), "expands to more than 2097152 bytes"},
		{z, world.Message{Data: append([]byte{flagCompressed}, stream.Bytes()[len(zstdMagic):]...)}, "expands to more"},
		{z, compressed(z.compressor, 1001), "limit of 1000 bytes"},
		{z, compressed(s.compressor, 100), "cannot be decompressed"},
		{Welcome{}, compressed(z.compressor, 100), "no compression was agreed"},
	} {
		if got, err := newEnd(t, c.welcome, 1000).take(c.m); len(got) > 0 || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %d messages and %v, want %q", len(got), err, c.want)
		}
	}
}

func TestOneReceiveDecompressesOnlySoMuchAndLosesNothing(t *testing.T) {
	const count = 20
	welcome := compressing(t, Zstd, nil)
	e := newEnd(t, welcome, testLimit)
	e.tape.messages, e.tape.ended = slices.Repeat([]world.Message{compressed(welcome.compressor, mostExpanded/2)}, count), &adapters.Ended{}
	arrived := 0
	for {
		got, err := e.Receive(nil)
		if arrived += len(got); len(got) > 2 || err == nil && e.Ready() == nil {
			t.Fatalf("%d messages came at once, and Ready is %v", len(got), e.Ready())
		}
		if err != nil {
			break
		}
	}
	if arrived != count {
		t.Errorf("%d of %d messages came before the end", arrived, count)
	}
}

func FuzzEnvelope(f *testing.F) {
	welcomes := []Welcome{{}, compressing(f, Zstd, event(1)), compressing(f, S2, event(1))}
	f.Add(byte(0), []byte{kindPiece, 1, 2}, []byte{kindLast, 3}, []byte{kindReason, 'x'})
	f.Add(byte(24), []byte{kindChunk, 1, 0, 0, 0, 2, 0, kindGame}, []byte{kindChunk, 1, 0, 1, 0, 2, 0, 7}, []byte{kindFrame})
	for i, welcome := range welcomes[1:] {
		f.Add(byte(i+1), compressed(welcome.compressor, 100).Data, []byte{kindGame}, []byte{})
	}
	f.Fuzz(func(t *testing.T, choices byte, a, b, c []byte) {
		const limit = 256
		e := newEnd(t, welcomes[choices%4%3], limit)
		e.frames = false
		var raw []world.Message
		for i, data := range [][]byte{a, b, c, b, a} {
			raw = append(raw, world.Message{Data: bytes.Clone(data), Delivery: world.Delivery(choices >> (2 + i%3*2) % 4 % 3)})
		}
		got, _ := e.take(raw...)
		if slices.ContainsFunc(got, func(m world.Message) bool { return len(m.Data) > limit }) || e.chunks.bytes > 2*limit {
			t.Fatalf("the limit was passed, with %d bytes of chunks", e.chunks.bytes)
		}
	})
}

func FuzzGreetings(f *testing.F) {
	f.Add([]byte(versioned(`"data":7,"channels":2`)), event(1))
	f.Add([]byte(versioned(`"game":"none","compression":"s2"`)), trainedDictionary(f))
	f.Fuzz(func(t *testing.T, greeting, dictionary []byte) {
		carrier := &tape{messages: []world.Message{{Data: append([]byte{kindHello}, greeting...)}}}
		if c, err := Accept(t.Context(), carrier, Welcome{}, testLimit); err == nil && (c.hello.Channels < 1 || c.hello.Channels > 255) {
			t.Fatalf("%d channels were accepted", c.hello.Channels)
		}
		_, _ = readWelcome(greeting)
		for _, method := range []string{Zstd, S2} {
			if welcome, err := (Welcome{}).Compressing(method, dictionary); err == nil {
				e, m := newEnd(t, welcome, testLimit), world.Message{Data: slices.Concat(greeting, event(2))}
				e.expect(e.send(m), m)
			}
		}
	})
}

// BenchmarkMemoryPerPlayer reports what a connection keeps after a large message, with and without compression.
func BenchmarkMemoryPerPlayer(b *testing.B) {
	const players = 500
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	m := world.Message{Data: bytes.Repeat(event(1), 1000)}
	for _, method := range []string{Uncompressed, Zstd, S2} {
		b.Run(method, func(b *testing.B) {
			welcome := compressing(b, method, event(2))
			for b.Loop() {
				var ends []end
				var half float64
				for n := range 2 * players {
					if n == players {
						half = heap()
					}
					e := newEnd(b, welcome, testLimit)
					e.expect(e.send(m), m)
					e.tape.sent, ends = nil, append(ends, e)
				}
				b.ReportMetric((heap()-half)/players, "B/player")
				runtime.KeepAlive(ends)
			}
		})
	}
}
