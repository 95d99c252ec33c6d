package bundle

import (
	"encoding/hex"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"snaprelay/internal/edge/lossless"
)

// roundTrip checks that a header is read as it was written, given the reader's newest bundle and point.
func roundTrip(t *testing.T, h header, newest, point uint64) {
	t.Helper()
	var got header
	rest, err := got.parse(append(h.append(nil), "body"...), newest, point)
	if !got.ack.timed {
		got.ack.delay = 0
	}
	if !got.ack.present {
		got.ack = ack{}
	}
	if err != nil || string(rest) != "body" || !reflect.DeepEqual(got, h) {
		t.Fatalf("%+v is read as %+v, before %q (%v)", h, got, rest, err)
	}
}

func TestGoldenHeaders(t *testing.T) {
	for _, v := range []struct {
		hex           string
		newest, point uint64 // the reader's
		header
	}{
		{"00010100", 0, 0, header{number: 1, ack: ack{present: true}}},
		{"61230507", 0x120, 5, header{method: lossless.Mixed, kept: true, number: 0x123, point: 0x11e, ack: ack{present: true, newest: 7}}},
		{"80020402", 0xfff, 0x1fe, header{method: lossless.Hasty, number: 0x1002, point: 0xffe, ack: ack{present: true, newest: 0x202}}},
		{"c1000109", 0xf00, 9, header{method: lossless.Zstd, number: 0x100, point: 0xff, ack: ack{present: true, newest: 9}}},
		{"1009020328", 8, 0, header{number: 9, point: 7, ack: ack{present: true, newest: 3, timed: true, delay: 20 * ms}}},
		{"10090200fe", 8, 0, header{number: 9, point: 7}},
		{"0388ff038827ac02", 10, 0, header{number: 5000, point: 4700, ack: ack{present: true, newest: 3}}},
		{"10090214fd0402000802", 8, 0, header{number: 9, point: 7, ack: ack{present: true, newest: 20, gaps: []gap{{7, 9}, {18, 18}}}}},
		{"100902e80301e807", 8, 0, header{number: 9, point: 7, ack: ack{present: true, newest: 1000, long: true, timed: true, delay: ms}}},
	} {
		if got := hex.EncodeToString(v.append(nil)); got != v.hex {
			t.Errorf("%+v is written as %s, want %s", v.header, got, v.hex)
		}
		roundTrip(t, v.header, v.newest, v.point)
	}
}

func TestHeadersAreReadAsWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	upTo := func(bits int) uint64 { return r.Uint64N(1 << r.IntN(bits+1)) }
	for range 10_000 {
		h, point := header{method: lossless.Method(r.IntN(4)), kept: r.IntN(2) == 0, point: upTo(34)}, upTo(34)
		h.number = h.point + 1 + upTo(12)
		h.ack = ack{present: true, newest: point + upTo(12)}
		if h.ack.long = h.ack.newest-point >= ackReach; r.IntN(2) == 0 {
			h.ack.timed, h.ack.delay = true, time.Duration(r.IntN(untimed/2))*ms
		}
		for first := point + 1 + upTo(8); first+8 < h.ack.newest && len(h.ack.gaps) < mostGaps; first += 9 + upTo(8) {
			h.ack.gaps = append(h.ack.gaps, gap{first, first + upTo(3)})
		}
		roundTrip(t, h, h.point+r.Uint64N(3800), point)
	}
}

func TestMalformedHeadersAreRefused(t *testing.T) {
	for name, text := range map[string]string{
		"short":                "000101",
		"no lag":               "00010000",
		"point before zero":    "00010200",
		"no detail":            "10010100",
		"number too large":     "0001ff00ffffffffff0101",
		"too many gaps":        "10010100fd42",
		"gap before the first": "10010105fd020104",
	} {
		src, _ := hex.DecodeString(text)
		if _, err := new(header).parse(src, 0, 0); err == nil {
			t.Errorf("%s: it is accepted", name)
		}
	}
}
