package speed

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"snaprelay/internal/lab/sim"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

// The directions of a script.
const (
	toPlayer = iota
	toHost
)

// script is what one player and the host say to each other.
type script []batch

// batch is the messages that are flushed together, in each direction.
type batch struct {
	at       time.Duration
	messages [2][]world.Message
}

// recorded returns the last 25 s of a recording's busiest player.
func recorded(b *testing.B, path string) (s script) {
	const length, together = 25 * time.Second, 4 * time.Millisecond
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	must(b, err)
	reader, err := recording.NewReader(plain)
	must(b, err)
	var busiest uint32
	entries, bytes := map[uint32][]recording.Entry{}, map[uint32]int{}
	for e, err := reader.Next(); !errors.Is(err, io.EOF) && !errors.Is(err, recording.ErrCutOff); e, err = reader.Next() {
		if must(b, err); len(e.Message.Data) > 0 {
			entries[e.Player] = append(entries[e.Player], e)
		}
		if e.Kind == recording.FromHost {
			bytes[e.Player] += len(e.Message.Data)
		}
		if bytes[e.Player] > bytes[busiest] {
			busiest = e.Player
		}
	}
	all := entries[busiest]
	first := max(all[0].At, all[len(all)-1].At-length)
	for _, e := range slices.DeleteFunc(all, func(e recording.Entry) bool { return e.At < first }) {
		if len(s) == 0 || e.At-first-s[len(s)-1].at > together {
			s = append(s, batch{at: e.At - first})
		}
		way := &s[len(s)-1].messages[e.Kind-recording.FromHost]
		*way = append(*way, e.Message)
	}
	return s
}

// fromRoom sends the room trace's bodies in one message, every so many ticks.
func fromRoom(b *testing.B, every int, write func(tick int, bodies []sim.Body) []byte) (s script) {
	trace, err := sim.LoadTrace("../../testdata/traces/room.phyt.gz")
	must(b, err)
	for tick := 0; tick < len(trace.Frames); tick += every {
		s = append(s, batch{at: time.Duration(tick) * time.Second / sim.TickRate})
		s[len(s)-1].messages[toPlayer] = []world.Message{{Data: write(tick, trace.Frames[tick]), Channel: 1}}
	}
	return s
}

func asFloats(tick int, bodies []sim.Body) []byte {
	data, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, uint32(tick)), binary.LittleEndian, bodies)
	return data
}

func asJSON(tick int, bodies []sim.Body) []byte {
	rounded := func(values []float32) (r []float64) {
		for _, v := range values {
			r = append(r, math.Round(float64(v)*1000)/1000)
		}
		return r
	}
	var rows []any
	for id, body := range bodies {
		rows = append(rows, map[string]any{"id": id, "position": rounded(body.Position[:]), "rotation": rounded(body.Rotation[:])})
	}
	data, _ := json.Marshal(map[string]any{"tick": tick, "bodies": rows})
	return data
}

// noise is 200 random bytes each way, sixty times a second.
func noise() (s script) {
	random := rand.NewChaCha8([32]byte{})
	for tick := range 15 * sim.TickRate {
		s = append(s, batch{at: time.Duration(tick) * time.Second / sim.TickRate})
		for way := range 2 {
			m := world.Message{Data: make([]byte, 200), Delivery: world.Sequenced}
			_, _ = random.Read(m.Data)
			s[tick].messages[way] = []world.Message{m}
		}
	}
	return s
}
