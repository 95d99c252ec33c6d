package recording

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/world"
)

var goldenHeader = Header{
	Started:  time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
	Upstream: Link{Address: "127.0.0.1:7777", Compression: "range", Checksum: true},
	Listen:   Link{Address: "127.0.0.1:7778"},
}

var goldenEntries = []Entry{
	{Kind: Joined, Player: 1, At: 1e6, Hello: adapters.Hello{Data: 0xdeadbeef, Channels: 255}},
	{Kind: FromHost, Player: 1, At: 2e6, Message: world.Message{Data: []byte("welcome"), Channel: 1}},
	{Kind: Joined, Player: 2, At: 2e6, Hello: adapters.Hello{Data: 7, Channels: 2}},
	{Kind: FromPlayer, Player: 1, At: 3e6, Message: world.Message{Data: []byte("input"), Channel: 254, Delivery: world.Unsequenced, StaysUnreliable: true}},
	{Kind: FromHost, Player: 2, At: 4e6, Message: world.Message{Data: []byte{}, Delivery: world.Sequenced}},
	{Kind: HostLeft, Player: 1, At: 5e6, Goodbye: 42},
	{Kind: PlayerLeft, Player: 2, At: 6e6, Goodbye: 9},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func golden() []byte { return must(os.ReadFile("testdata/version1.rec")) }

func written(entries []Entry) []byte {
	var file bytes.Buffer
	w := must(NewWriter(&file, goldenHeader, math.MaxInt64))
	for _, e := range entries {
		w.Add(e)
	}
	must(w.Close())
	return file.Bytes()
}

func readAll(file []byte) (r *Reader, entries []Entry, err error) {
	r, err = NewReader(bytes.NewReader(file))
	for err == nil {
		var e Entry
		if e, err = r.Next(); err == nil {
			entries = append(entries, e)
		}
	}
	return r, entries, err
}

func TestVersion1IsReadAndWritten(t *testing.T) {
	r, entries, err := readAll(golden())
	if !errors.Is(err, io.EOF) || r.Header != goldenHeader || !reflect.DeepEqual(entries, goldenEntries) {
		t.Errorf("read %+v, %+v, %v", r, entries, err)
	}
	if got := written(goldenEntries); !bytes.Equal(got, golden()) {
		t.Errorf("wrote %q", got)
	}
}

func TestAFileCutAnywhereKeepsItsWholeEntries(t *testing.T) {
	file := golden()
	for size := len(magic); size < len(file); size++ {
		whole := 0
		for whole < len(goldenEntries) && len(written(goldenEntries[:whole+1]))-entryBytes <= size {
			whole++
		}
		_, entries, err := readAll(file[:size])
		if !errors.Is(err, ErrCutOff) || len(entries) != whole {
			t.Fatalf("%d bytes: %d entries and %v, want %d", size, len(entries), err, whole)
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	first := len(written(nil)) - entryBytes
	for want, offset := range map[string]int{
		"not a file from relay record": 0,
		"version 255, and this relay":  len(magic),
		"header claims":                prefixBytes - 1,
		"damaged in its header":        prefixBytes,
		"unknown kind":                 first,
		"unknown flags":                first + 2,
		"out of order or range":        first + 14,
		"an entry claims":              first + 18,
	} {
		file := golden()
		file[offset] = 0xff
		if _, _, err := readAll(file); !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}

func TestRandomMessagesSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var entries []Entry
	var at time.Duration
	for range 500 {
		data := make([]byte, random.IntN(1<<random.IntN(18)))
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		at += time.Duration(random.IntN(1e7)) * time.Microsecond
		entries = append(entries, Entry{Kind: FromHost + Kind(random.IntN(2)), Player: random.Uint32(), At: at, Message: world.Message{
			Data: data, Channel: uint8(random.IntN(255)), Delivery: world.Delivery(random.IntN(3)), StaysUnreliable: random.IntN(2) == 0,
		}})
	}
	if _, got, err := readAll(written(entries)); !errors.Is(err, io.EOF) || !reflect.DeepEqual(got, entries) {
		t.Fatalf("%d entries came back, then %v", len(got), err)
	}
}

// disk takes the header, then waits for its gate and takes as much as it has room for.
type disk struct {
	bytes.Buffer
	gate chan struct{}
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	if d.Len() > 0 && d.gate != nil {
		<-d.gate
	}
	n, _ := d.Buffer.Write(p[:min(len(p), d.room-d.Len())])
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func TestAStoppedRecordingIsAPrefixThatSaysWhy(t *testing.T) {
	const size = 1 << 20
	for name, c := range map[string]struct {
		disk     *disk
		maxBytes int64
		cause    error
		ending   error
		kept     int
	}{
		"size limit": {&disk{room: math.MaxInt}, 3.5 * size, ErrSizeLimit, io.EOF, 3},
		"slow disk":  {&disk{room: math.MaxInt, gate: make(chan struct{})}, math.MaxInt64, ErrSlowDisk, io.EOF, maxWaitingBytes/size - 1},
		"full disk":  {&disk{room: 2.5 * size}, math.MaxInt64, syscall.ENOSPC, ErrCutOff, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if c.disk.gate != nil {
					c.disk.gate = make(chan struct{})
				}
				w := must(NewWriter(c.disk, goldenHeader, c.maxBytes))
				data := make([]byte, size)
				for i := range 100 {
					w.Add(Entry{Kind: FromHost, Player: uint32(i), Message: world.Message{Data: data}})
					synctest.Wait()
				}
				w.Add(Entry{Kind: FromHost, Player: 1000}) // small enough to fit after the gap
				<-w.Stopped()
				if c.disk.gate != nil {
					close(c.disk.gate)
				}
				if _, err := w.Close(); !errors.Is(err, c.cause) {
					t.Errorf("closed with %v", err)
				}
				r, entries, err := readAll(c.disk.Bytes())
				if !errors.Is(err, c.ending) || len(entries) != c.kept || int64(c.disk.Len()) > c.maxBytes {
					t.Errorf("%d entries in %d bytes, then %v", len(entries), c.disk.Len(), err)
				}
				if errors.Is(err, io.EOF) && r.StoppedBy != c.cause.Error() {
					t.Errorf("stopped by %q", r.StoppedBy)
				}
			})
		})
	}
}

func TestTapRecordsBothDirectionsAndTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := memory.Listen(memory.Options{})
		defer listener.Close()
		var file bytes.Buffer
		w := must(NewWriter(&file, goldenHeader, math.MaxInt64))
		hello := adapters.Hello{Data: 5, Channels: 3}
		player := must(Tap(listener.Dial, w, time.Now())(t.Context(), hello))
		host := must(listener.Accept(t.Context()))

		up, down := world.Message{Data: []byte("up"), Channel: 2, Delivery: world.Unsequenced}, world.Message{Data: []byte("down"), Channel: 1}
		time.Sleep(time.Second)
		if player.Send(world.Message{Channel: 9}) == nil || player.Send(up) != nil || host.Send(down) != nil {
			t.Fatal("only the message on a missing channel should be refused")
		}
		host.Close(t.Context(), 77)
		time.Sleep(time.Second)
		if got, err := player.Receive([]world.Message{up}); len(got) != 2 || err == nil {
			t.Fatalf("received %v, %v", got, err)
		}
		player.Close(t.Context(), 0)
		must(w.Close())

		_, entries, _ := readAll(file.Bytes())
		for i := range entries {
			entries[i].At = entries[i].At.Truncate(time.Second)
		}
		if want := []Entry{
			{Kind: Joined, Player: 1, Hello: hello},
			{Kind: FromPlayer, Player: 1, At: time.Second, Message: up},
			{Kind: FromHost, Player: 1, At: 2 * time.Second, Message: down},
			{Kind: HostLeft, Player: 1, At: 2 * time.Second, Goodbye: 77},
		}; !reflect.DeepEqual(entries, want) {
			t.Errorf("recorded %+v", entries)
		}
	})
}

func FuzzReader(f *testing.F) {
	f.Add(golden())
	f.Fuzz(func(t *testing.T, file []byte) {
		_, entries, _ := readAll(file)
		if _, again, err := readAll(written(entries)); !errors.Is(err, io.EOF) || !reflect.DeepEqual(again, entries) {
			t.Fatalf("%+v came back as %+v, then %v", entries, again, err)
		}
	})
}

// unopened is a connection whose handshake is held.
type unopened struct {
	adapters.Conn
	adapters.Negotiator
}

func (unopened) Open() bool                    { return false }
func (unopened) Close(context.Context, uint32) {}

func TestAHandshakeThatIsNeverCompletedIsNotRecorded(t *testing.T) {
	w, err := NewWriter(io.Discard, Header{}, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	host := func(context.Context, adapters.Hello) (adapters.Conn, error) { return unopened{}, nil }
	conn, err := Tap(host, w, time.Now())(t.Context(), adapters.Hello{Channels: 1})
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := adapters.As[adapters.Negotiator](conn); !ok {
		t.Error("the tap hides the handshake")
	}
	conn.Close(t.Context(), 0)
	if totals, err := w.Close(); err != nil || totals.Players != 0 {
		t.Errorf("recorded %+v, %v", totals, err)
	}
}
