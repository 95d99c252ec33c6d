package codec

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"testing"

	"snaprelay/frame/internal/entropy"
	"snaprelay/world"
)

func TestThePriorsAreThoseOfThisVersion(t *testing.T) {
	want := map[int]string{1: "88e2dcdbc1e3d80987b867813de857d187322d52a55e535b8391b2583dd161e6"}[Version]
	if got := fmt.Sprintf("%x", sha256.Sum256(priorsFile)); got != want {
		t.Errorf("priors.bin has the hash %s: other priors need another Version, and new golden vectors", got)
	}
	for i, table := range Trained.Tables {
		for s := range entropy.Symbols {
			if table[s] >= table[s+1] || table[0] != 0 || table[entropy.Symbols] != entropy.Total {
				t.Fatalf("table %d cannot code every symbol: %v", i, table)
			}
		}
	}
}

// pair sends records with no baseline, in frames that refer to the one before.
type pair struct {
	*Reader
	writer *Writer
	number uint16
}

func newPair(limit int) *pair {
	params := NewParams(world.Deviation{}, 60, world.Vec3{}, nil)
	p := &pair{Reader: NewReader(params, nil), writer: NewWriter(params)}
	p.limit = limit
	return p
}

func (p *pair) send(key world.Key, record []byte) error {
	p.number++
	h := Header{}
	if p.newest > 0 {
		h.Reference = int(p.number) - int(p.newest)
	}
	p.writer.Start(h, &Header{})
	if record == nil {
		p.writer.AddNotice(key, Forget, math.MaxInt32)
	} else {
		p.writer.Add(key, 0, nil, &State{}, &Target{Verbatim: true, Bytes: record}, math.MaxInt32)
	}
	_, err := p.Read(p.writer.Finish(nil, p.number, 0))
	return err
}

func TestBaselinesStopAtTheirLimit(t *testing.T) {
	const limit = 100_000
	p, record := newPair(limit), bytes.Repeat([]byte{1}, 1000)
	var err error
	for key := world.Key(0); err == nil && key < 1000; key++ {
		err = p.send(key, record)
	}
	if !errors.Is(err, ErrTooMany) || p.bytes < limit || p.bytes > limit+2*len(record) {
		t.Errorf("%d bytes are held: %v", p.bytes, err)
	}
}

func TestStaleBaselinesMakeRoomBeforeAFrameIsRefused(t *testing.T) {
	p := newPair(100_000)
	for n := range 1000 { // each object in turn builds up a history
		if err := p.send(world.Key(n/50), bytes.Repeat([]byte{1}, 1000)); err != nil {
			t.Fatalf("frame %d, with %d bytes held: %v", n, p.bytes, err)
		}
	}
}

func TestAForgottenObjectIsFreedOnceNoLateFrameCanNeedIt(t *testing.T) {
	p := newPair(MostHeld)
	for n := range 10 + 1 + AckBits {
		var record []byte
		if n < 10 {
			record = []byte{byte(n)}
		}
		if err := p.send(1, record); err != nil || (len(p.objects) == 0) != (n == 10+AckBits) {
			t.Fatalf("after frame %d there are %d objects: %v", n, len(p.objects), err)
		}
	}
	if p.bytes != 0 {
		t.Errorf("%d bytes are still counted", p.bytes)
	}
}
