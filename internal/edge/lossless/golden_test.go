package lossless_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

var update = flag.Bool("update", false, "write the golden vectors anew, which changes the format")

const goldenFile = "testdata/bundles.jsonl"

// goldenCapacity is small, so that the vectors reach the growth of the tables and the forgetting of history.
var goldenCapacity = lossless.Capacity{History: 4 << 10, Index: 1 << 11, Counters: 1 << 13}

// vector is one bundle. Before it is coded, the model has learnt every bundle but the last lag, and those that are lost.
type vector struct {
	Method  lossless.Method
	Lost    bool `json:",omitempty"`
	Entries []lossless.Entry
	Coded   []byte
}

const goldenLag = 2

// script makes up a small game: fixed records, text whose fields change their length, and a few events.
func script() (vectors []vector) {
	r, number := rand.New(rand.NewPCG(1, 2)), uint16(0)
	for tick := range 64 {
		v := vector{Method: []lossless.Method{lossless.Mixed, lossless.Hasty, lossless.Mixed, lossless.Zstd, lossless.Hasty, lossless.Mixed, lossless.Plain}[tick%7], Lost: tick%11 == 5}
		records, text := []byte{5, byte(tick)}, []byte(nil)
		for id := range 4 {
			records = binary.LittleEndian.AppendUint32(append(records, byte(id), 0, 100, 0, byte(r.Uint32())), uint32(70_000+id*id*tick*37))
			text = fmt.Appendf(text, `{"id":%d,"x":%d},`, id, id*id*id*tick)
		}
		if tick%5 == 0 {
			number += 2
			v.Entries = append(v.Entries, lossless.Entry{Data: []byte("a player has "), Channel: 20, More: true, Number: number - 1},
				lossless.Entry{Data: []byte("scored"), Channel: 20, Number: number})
		}
		v.Entries = append(v.Entries, lossless.Entry{Data: records, Channel: 20, Delivery: world.Sequenced, Number: number},
			lossless.Entry{Data: text, Channel: 1, Delivery: world.Unsequenced})
		if tick%3 == 0 {
			packed := binary.LittleEndian.AppendUint64([]byte{3, byte(tick), 0}, r.Uint64())
			v.Entries = append(v.Entries, lossless.Entry{Data: packed[:2+tick%10], Delivery: world.Unsequenced, Packed: true})
		}
		vectors = append(vectors, v)
	}
	return vectors
}

// play has a model code each vector, and learn as it would with acknowledgements that come late.
func play(vectors []vector, code func(*lossless.Model, *vector) *lossless.Lesson) {
	model := lossless.NewModel(goldenCapacity, []byte(`{"id":0,"x":0},a player has joined`))
	var lessons []*lossless.Lesson
	for i := range vectors {
		if i > goldenLag && !vectors[i-goldenLag-1].Lost {
			model.Learn(lessons[i-goldenLag-1])
		}
		lessons = append(lessons, code(model, &vectors[i]))
	}
}

func TestGoldenVectors(t *testing.T) {
	if *update {
		var file bytes.Buffer
		play(script(), func(m *lossless.Model, v *vector) (lesson *lossless.Lesson) {
			v.Coded, lesson = m.Encode(nil, v.Method, v.Entries)
			_ = json.NewEncoder(&file).Encode(v)
			return lesson
		})
		if err := os.WriteFile(goldenFile, file.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(goldenFile)
	if err != nil {
		t.Fatal(err)
	}
	var vectors []vector
	for line := range bytes.Lines(text) {
		if vectors = append(vectors, vector{}); json.Unmarshal(line, &vectors[len(vectors)-1]) != nil {
			t.Fatalf("cannot read %s", line)
		}
	}
	play(vectors, func(m *lossless.Model, v *vector) *lossless.Lesson {
		entries, lesson, err := m.Decode(nil, v.Method, v.Coded)
		if err != nil || !reflect.DeepEqual(entries, v.Entries) {
			t.Fatalf("%x decodes to %v (%v), want %v", v.Coded, entries, err, v.Entries)
		}
		// Any valid zstd will do, so only its decoding is fixed.
		if coded, _ := m.Encode(nil, v.Method, v.Entries); v.Method != lossless.Zstd && !bytes.Equal(coded, v.Coded) {
			t.Fatalf("%v is coded as %x, want %x", v.Entries, coded, v.Coded)
		}
		return lesson
	})
}
