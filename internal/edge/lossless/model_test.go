package lossless_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

var methods = []lossless.Method{lossless.Plain, lossless.Mixed, lossless.Hasty, lossless.Zstd}

func sameEntries(a, b []lossless.Entry) bool {
	return slices.EqualFunc(a, b, func(a, b lossless.Entry) bool {
		return bytes.Equal(a.Data, b.Data) && a.Channel == b.Channel && a.Delivery == b.Delivery && a.More == b.More && a.Number == b.Number &&
			a.Packed == b.Packed
	})
}

// anyEntries are cut from some data, which changes and shifts a little for each.
func anyEntries(r *rand.Rand, data *[]byte) []lossless.Entry {
	entries := make([]lossless.Entry, 1+r.IntN(1<<r.IntN(5)))
	for i := range entries {
		at := r.IntN(1 << r.IntN(10))
		*data = slices.Insert(*data, at, byte(r.Uint32()))[:len(*data)]
		e := lossless.Entry{Data: bytes.Clone((*data)[:r.IntN(1<<r.IntN(11))]), Channel: uint8(r.IntN(1 << r.IntN(9))), Delivery: world.Delivery(r.IntN(3))}
		if e.Delivery != world.Unsequenced {
			e.Number, e.More = uint16(r.IntN(1<<r.IntN(17))), e.Delivery == world.Reliable && r.IntN(3) == 0
		}
		e.Packed = r.IntN(4) == 0
		entries[i] = e
	}
	return entries
}

// The reader is swapped for its clone, and given rubbish between bundles: neither may make it differ from the writer.
func TestTwoModelsStayInStep(t *testing.T) {
	for seed := range uint64(4) {
		r := rand.New(rand.NewPCG(seed, 0))
		data := bytes.Repeat([]byte(`{"id":7,"x":0.25}`), 64)
		writer, reader := lossless.NewModel(goldenCapacity, data[:seed*5]), lossless.NewModel(goldenCapacity, data[:seed*5])
		var waiting [][2]*lossless.Lesson
		for i := range 300 {
			method, entries := methods[r.IntN(4)], anyEntries(r, &data)
			coded, written := writer.Encode(nil, method, entries)
			got, read, err := reader.Decode(nil, method, coded)
			if err != nil || !sameEntries(got, entries) || read.Size() != written.Size() {
				t.Fatalf("seed %d: bundle %d, by method %d, is not read as written (%v)", seed, i, method, err)
			}
			coded[r.IntN(len(coded))] ^= 1 << r.IntN(8)
			_, rubbish, _ := reader.Decode(nil, method, coded)
			if rubbish.Free(); r.IntN(5) > 0 {
				waiting = append(waiting, [2]*lossless.Lesson{written.Compact(), read})
			}
			for ; len(waiting) > r.IntN(8); waiting = waiting[1:] {
				writer.Learn(waiting[0][0])
				reader.Learn(waiting[0][1])
				waiting[0][0].Free()
				waiting[0][1].Free()
			}
			if r.IntN(20) == 0 {
				reader = reader.Clone()
			}
		}
	}
}

func TestAPackedEntryTakesLittleWorkAndNoHistory(t *testing.T) {
	cost := func(packed bool) (bytes, work, memory int) {
		m, noise := lossless.NewModel(lossless.Capacity{History: 64 << 10, Index: 1 << 14, Counters: 1 << 15}, nil), rand.NewChaCha8([32]byte{})
		for number := range 100 {
			data := append([]byte{3, byte(number), 0}, make([]byte, 400)...)
			_, _ = noise.Read(data[3:])
			coded, lesson := m.Encode(nil, lossless.Mixed, []lossless.Entry{{Data: data, Delivery: world.Unsequenced, Packed: packed}})
			bytes, work = bytes+len(coded), work+lesson.Work
			m.Learn(lesson)
		}
		return bytes, work, m.Memory()
	}
	bytes, work, memory := cost(true)
	if mixedBytes, mixedWork, mixedMemory := cost(false); bytes > mixedBytes || work > mixedWork/10 || memory > mixedMemory/2 {
		t.Errorf("%d bytes, %d of work and %d of memory, against %d, %d and %d when mixed", bytes, work, memory, mixedBytes, mixedWork, mixedMemory)
	}
}

func TestNoBundleExpandsPastMostPlain(t *testing.T) {
	for _, method := range methods {
		for name, full := range map[string][]lossless.Entry{
			"large": {{Data: make([]byte, lossless.MostPlain-lossless.MostHead)}},
			"many":  make([]lossless.Entry, lossless.MostPlain/lossless.MostHead),
		} {
			m := lossless.NewModel(goldenCapacity, nil)
			coded, lesson := m.Encode(nil, method, full)
			if got, _, err := m.Decode(nil, method, coded); err != nil || !sameEntries(got, full) {
				t.Errorf("%s, by method %d: %v", name, method, err)
			}
			coded, _ = m.Encode(nil, method, append(full, lossless.Entry{}))
			if _, _, err := m.Decode(nil, method, coded); !errors.Is(err, lossless.ErrMalformed) {
				t.Errorf("%s and one more, by method %d: %v", name, method, err)
			}
			if m.Learn(lesson); m.Memory() > 128<<10 {
				t.Errorf("%s, by method %d, leaves the model with %d bytes", name, method, m.Memory())
			}
		}
	}
}

func TestAKeptLessonHasNoRoomLeftFromALargeOne(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	m, before := lossless.NewModel(goldenCapacity, nil), heap()
	kept := make([]*lossless.Lesson, 200)
	for i := range kept {
		_, large := m.Encode(nil, lossless.Plain, []lossless.Entry{{Data: make([]byte, 30_000)}})
		large.Free()
		_, small := m.Encode(nil, lossless.Plain, []lossless.Entry{{Data: []byte{1}}})
		kept[i] = small.Compact()
	}
	if held := heap() - before; held > len(kept)*3000 {
		t.Errorf("%d lessons of one byte hold %d", len(kept), held)
	}
	runtime.KeepAlive(kept)
}

// FuzzDecode wants whatever a trained model reads to be bounded, learnable, and the same when it is coded again.
func FuzzDecode(f *testing.F) {
	var trained *lossless.Model
	play(script(), func(m *lossless.Model, v *vector) (lesson *lossless.Lesson) {
		trained = m
		_, lesson = m.Encode(nil, v.Method, v.Entries)
		return lesson
	})
	for i, v := range script()[56:] {
		coded, _ := trained.Encode(nil, methods[i%4], v.Entries)
		f.Add(uint8(i), coded)
	}
	f.Fuzz(func(t *testing.T, choice uint8, coded []byte) {
		m := trained.Clone()
		if choice >= 128 {
			m = lossless.NewModel(goldenCapacity, nil)
		}
		entries, lesson, err := m.Decode(nil, methods[choice%4], coded)
		if err != nil {
			return
		}
		size := 0
		for _, e := range entries {
			size += e.Size()
		}
		if size == 0 || size > lossless.MostPlain {
			t.Fatalf("%d bytes expand to %d", len(coded), size)
		}
		m.Learn(lesson)
		method := methods[choice/4%4]
		again, _ := m.Encode(nil, method, entries)
		if got, _, err := m.Decode(nil, method, again); err != nil || !sameEntries(got, entries) {
			t.Fatalf("coded again by method %d, it is read differently (%v)", method, err)
		}
	})
}
