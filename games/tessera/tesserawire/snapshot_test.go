package tesserawire

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func appendSnapshot(dst []byte, messageType byte, h Header, records []Record) []byte {
	dst = AppendHeader(dst, messageType, h, len(records))
	for _, r := range records {
		dst = AppendRecord(dst, r)
	}
	return dst
}

func sameRecords(a, b []Record) bool {
	return slices.EqualFunc(a, b, func(a, b Record) bool { return a.ID == b.ID && bytes.Equal(a.Encoded, b.Encoded) })
}

func TestPackedIDVectors(t *testing.T) {
	for id, packed := range map[uint32]string{
		1: "04", 0x1F: "7c", 0x20: "8001", 0xFFF: "fc7f", 0x1000: "808001", 0x20000005: "16",
		0x40000000: "01", 0x40000020: "8101", 0x7FFFFFFE: "f9ffffff0f", 0x3FFFFFFF: "03ffffff3f", 0x7FFFFFFF: "03ffffff7f",
	} {
		if got := AppendID(nil, id); !bytes.Equal(got, unhex(packed)) {
			t.Errorf("%#x is packed as %x, want %s", id, got, packed)
		}
		r := reader{msg: unhex(packed)}
		if got := r.id("id"); got != id || r.err != nil || len(r.rest()) != 0 {
			t.Errorf("%s is read as %#x, %v", packed, got, r.err)
		}
	}
}

func TestUnusualPackedIDsAreReadAsTheEngineReadsThem(t *testing.T) {
	for packed, id := range map[string]uint32{
		"848000":     1,  // padded
		"8480808070": 1,  // bits above 31
		"072a000000": 42, // any value with the escape tag
	} {
		r := reader{msg: unhex(packed)}
		if got := r.id("id"); got != id || r.err != nil {
			t.Errorf("%s is read as %#x, %v", packed, got, r.err)
		}
	}
}

func TestSnapshotVectors(t *testing.T) {
	still := posed(vec{1, 2, 3}, quat{0, 0, 0, 1})
	for _, c := range []struct {
		vector      int
		messageType byte
		header      Header
		records     []Record
	}{
		{22, TypeSnapshot, Header{603, 97, 3, 2}, []Record{{7, vector(1)}, {42, vector(14)}, {0x40000001, vector(6)}}},
		{23, TypePart, Header{603, 97, 3, -1}, []Record{{4096, vector(11)}, {0x20000005, vector(9)}}},
		{24, TypePart, Header{606, 100, 3, 1}, nil},
		{26, TypeSnapshot, Header{603, 97, 3, 2}, []Record{{0x40000001, AppendBody(nil, Full, &still, false)}}},
	} {
		t.Run(fmt.Sprint("V", c.vector), func(t *testing.T) {
			msg := vector(c.vector)
			if got := appendSnapshot(nil, c.messageType, c.header, c.records); !bytes.Equal(got, msg) {
				t.Errorf("encoded % x", got)
			}
			header, records, err := ParseSnapshot(append(msg, "tail"...), nil)
			if err != nil || header != c.header || !reflect.DeepEqual(records, c.records) {
				t.Errorf("parsed %+v, %v, %v", header, records, err)
			}
		})
	}
}

func TestEveryFlagsValueParses(t *testing.T) {
	sizes := map[byte]int{0x00: 14, 0x01: 12, 0x02: 17, 0x03: 15, 0x0B: 29, 0x1B: 14, 0x93: 28, 0x98: 43, 0xBF: 85, 0xFF: 53}
	for flags := range 256 {
		msg := appendSnapshot(nil, TypePart, Header{}, []Record{{1, append(Encoded{byte(flags)}, make([]byte, 100)...)}})
		_, records, err := ParseSnapshot(msg, nil)
		if err != nil {
			t.Fatalf("flags %#x: %v", flags, err)
		}
		records[0].Body()
		if want, listed := sizes[byte(flags)]; listed && len(records[0].Encoded) != want {
			t.Errorf("flags %#x: %d bytes, want %d", flags, len(records[0].Encoded), want)
		}
	}
}

func TestSnapshotErrorsNameFieldAndOffset(t *testing.T) {
	for want, msg := range map[string][]byte{
		"snapshot: type at offset 0 is 6, not 5":                                                    vector(25),
		"snapshot: ack at offset 5 runs past the end of the 7-byte message":                         vector(22)[:7],
		"snapshot: body at offset 29 runs past the end of the 40-byte message (record 2 of 3)":      vector(22)[:40],
		"snapshot part: spin at offset 38 runs past the end of the 40-byte message (record 1 of 2)": vector(23)[:40],
		"snapshot: id at offset 13 is longer than five bytes (record 1 of 3)":                       append(vector(22)[:13], unhex("808080808000")...),
	} {
		if _, _, err := ParseSnapshot(msg, nil); err == nil || err.Error() != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func randomRecords(r *rand.Rand, n int) []Record {
	records := make([]Record, n)
	for i := range records {
		body := randomBody(r)
		records[i] = Record{r.Uint32() >> r.IntN(32), AppendBody(nil, allKinds[r.IntN(len(allKinds))], &body, r.IntN(2) == 0)}
	}
	return records
}

func TestSnapshotsRoundTripAndNoPrefixParses(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 100 {
		header, records := Header{r.Uint32(), r.Uint32(), uint8(r.Uint32()), int8(r.Uint32())}, randomRecords(r, r.IntN(12))
		msg := appendSnapshot(nil, TypeSnapshot, header, records)
		gotHeader, got, err := ParseSnapshot(msg, nil)
		if err != nil || gotHeader != header || !sameRecords(got, records) {
			t.Fatalf("% x parsed as %+v, %v, %v", msg, gotHeader, got, err)
		}
		for n := range msg {
			if _, got, err = ParseSnapshot(msg[:n], got); err == nil || !sameRecords(got, records[:len(got)]) {
				t.Fatalf("the first %d bytes of % x parsed as %v, %v", n, msg, got, err)
			}
		}
	}
}

func TestTheCountSaturates(t *testing.T) {
	if got := AppendHeader(nil, TypeSnapshot, Header{}, 70000); le.Uint16(got[HeaderSize-2:]) != 65535 {
		t.Errorf("header is % x", got)
	}
}

// reencoder returns a function that parses a snapshot and converts its records, reusing its buffers.
func reencoder(tb testing.TB, n int) func() {
	msg := appendSnapshot(nil, TypeSnapshot, Header{}, randomRecords(rand.New(rand.NewPCG(9, 10)), n))
	var records []Record
	var out []byte
	return func() {
		header, parsed, err := ParseSnapshot(msg, records)
		if err != nil {
			tb.Fatal(err)
		}
		records, out = parsed, AppendHeader(out[:0], TypePart, header, len(parsed))
		for _, r := range records {
			out = AppendConverted(AppendID(out, r.ID), QuantizedBody, r.Encoded, false)
		}
	}
}

func TestReencodingASnapshotAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, reencoder(t, 100)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkReencode4096Records(b *testing.B) {
	reencode := reencoder(b, 4096)
	for b.Loop() {
		reencode()
	}
}

func FuzzSnapshot(f *testing.F) {
	for _, n := range []int{22, 23, 24, 26} {
		f.Add(vector(n))
	}
	f.Fuzz(func(t *testing.T, msg []byte) {
		header, records, err := ParseSnapshot(msg, nil)
		if err != nil {
			return
		}
		var converted []Record
		for _, r := range records {
			converted = append(converted, r)
			for _, kind := range allKinds {
				converted = append(converted, Record{r.ID, AppendConverted(nil, kind, r.Encoded, r.Sleeping())})
			}
		}
		converted = converted[:min(len(converted), 0xFFFF)]
		gotHeader, got, err := ParseSnapshot(appendSnapshot(nil, TypePart, header, converted), nil)
		if err != nil || gotHeader != header || !sameRecords(got, converted) {
			t.Fatalf("%v came back as %v, %v", converted, got, err)
		}
	})
}
