package formats

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

// Sent is a message from the host.
type Sent struct {
	world.Message
	At       time.Duration
	Snapshot bool
}

// Play yields what the host sends from one tick of a trace up to another. It arrives with some jitter.
func (f *Format) Play(trace *sim.Trace, from, to int) iter.Seq[Sent] {
	return func(yield func(Sent) bool) {
		random := rand.New(rand.NewPCG(f.seed, 2))
		bodies, step := min(f.bodies, trace.Bodies()), sim.TickRate/f.Rate
		travelled := make([]float64, bodies)
		for tick := from; tick < to; tick += step {
			at := time.Duration(tick-from)*time.Second/sim.TickRate + time.Duration(random.Int64N(int64(5*time.Millisecond)))
			var listed []moment
			for body := range bodies {
				now, before := trace.At(tick, body), trace.At(tick-step, body)
				travelled[body] += float64(now.Position.Sub(before.Position).Length())
				away := f.churns && f.noise(body, (tick+37*body)/200) < 0.2
				if !away && (!f.onlyMoved || now.Pose != before.Pose) {
					listed = append(listed, moment{Body: now, tick: tick, body: body, travelled: travelled[body]})
				}
			}
			if f.shuffles {
				random.Shuffle(len(listed), func(i, j int) { listed[i], listed[j] = listed[j], listed[i] })
			}
			for piece, rows := range slices.Collect(slices.Chunk(listed, cmp.Or(f.mostRecords, bodies))) {
				if !yield(Sent{world.Message{Data: f.snapshot(rows, piece), Channel: f.Channel, Delivery: world.Sequenced}, at, true}) {
					return
				}
			}
			if random.IntN(f.Rate) < 2 && !yield(Sent{f.chat(random), at, false}) {
				return
			}
		}
	}
}

func (f *Format) snapshot(rows []moment, piece int) []byte {
	whole := moment{tick: rows[0].tick, records: len(rows), piece: piece, bytes: Size(f.Header) + len(rows)*Size(f.Record) + Size(f.Trailer)}
	data := write(make([]byte, 0, whole.bytes), f.Header, whole)
	for _, row := range rows {
		data = write(data, f.Record, row)
	}
	return write(data, f.Trailer, whole)
}

func write(data []byte, parts []Part, at moment) []byte {
	start := len(data)
	data = append(data, make([]byte, Size(parts))...)
	for i := range parts {
		p := &parts[i]
		p.SetRaw(data[start:], 0, p.Nearest(p.of(at)))
	}
	return data
}

// chat returns some text, on the snapshots' channel under the next type, or else on a channel of its own.
func (f *Format) chat(random *rand.Rand) world.Message {
	m := world.Message{Channel: (f.Channel + 1) % 3, Delivery: world.Reliable}
	if f.chats {
		kind := f.Header[0]
		m.Channel, m.Data = f.Channel, make([]byte, kind.Bits/8)
		kind.SetRaw(m.Data, 0, uint64(kind.of(moment{}))+1)
	}
	for range 1 + random.IntN(8) {
		m.Data = fmt.Appendf(m.Data, "player %d scores. ", random.IntN(200))
	}
	return m
}
