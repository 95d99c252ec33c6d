package wire

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"
)

func allFormats() (formats []Format) {
	for dialect := range Dialect(len(DialectNames)) {
		for codec := range Codec(len(CodecNames)) {
			formats = append(formats, Format{dialect, codec, false}, Format{dialect, codec, true})
		}
	}
	return formats
}

// checkCommands wants whatever parses to be written in as many bytes, and to parse the same again.
func checkCommands(t *testing.T, body []byte) {
	t.Helper()
	var c, again Command
	for rest, ok := c.Parse(body); ok; rest, ok = c.Parse(body) {
		written := c.Append(nil)
		if _, ok := again.Parse(written); !ok || !reflect.DeepEqual(c, again) || len(written) != c.Size() || c.Size() != len(body)-len(rest) {
			t.Fatalf("%x parses to %+v, which is written as %x", body, c, written)
		}
		if _, ok := again.Parse(written[:len(written)-1]); ok && c.Kind != SendBare { // which has no length
			t.Fatalf("%x parses without its last byte", written)
		}
		body = rest
	}
}

// checkDatagram gives some bytes to every reader, and wants what opens to survive being sealed again.
func checkDatagram(t *testing.T, f Format, datagram []byte) {
	t.Helper()
	var s Scratch
	id := ConnectID{1, 2, 3, 4}
	checkCommands(t, datagram)
	f.SniffCodec(datagram, id, &s)
	request, isRequest := SniffRequest(datagram, &s)
	answer, isAnswer := SniffAnswer(datagram, id, &s, func(Dialect, uint16) bool { return true })
	for g, found := range map[*Greeting]bool{&request: isRequest, &answer: isAnswer} {
		if h, _, err := g.Format.Open(datagram, id, &s); found && (err != nil || h != g.Header) {
			t.Fatalf("%x is sniffed as %+v, and opens as %+v, %v", datagram, g, h, err)
		}
	}
	h, body, err := f.Open(datagram, id, &s)
	if err != nil || len(body)+f.HeaderSize(h) > MaxMTU {
		return
	}
	body = bytes.Clone(body)
	checkCommands(t, body)
	if h2, body2, err := f.Open(f.Seal(nil, h, id, body, &s), id, &s); err != nil || h2 != h || !bytes.Equal(body2, body) {
		t.Fatalf("%+v: %x does not survive sealing: %v", f, datagram, err)
	}
}

func FuzzDatagram(f *testing.F) {
	formats := allFormats()
	for i, format := range formats {
		for kind, slot := range map[Kind]uint16{Connect: NoSlot, VerifyConnect: 1, SendFragment: 3000} {
			c := Command{Kind: kind, Reliable: true, Channel: ControlChannel, Number: 1, Offer: Offer{ID: ConnectID{1, 2, 3, 4}}}
			f.Add(uint8(i), format.Seal(nil, Header{Slot: slot, Timed: true}, c.Offer.ID, c.Append(nil), new(Scratch)))
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, datagram []byte) {
		checkDatagram(t, formats[int(format)%len(formats)], datagram)
	})
}

func checkCodec(t *testing.T, codec Codec, data []byte) {
	t.Helper()
	for _, room := range []int{longestGreeting, MaxMTU} {
		if n := codec.expand(make([]byte, room), data); n > room {
			t.Fatalf("%v expands to %d bytes in room for %d", codec, n, room)
		}
	}
	if len(data) == 0 || len(data) > MaxMTU {
		return
	}
	packed, back := make([]byte, 4*len(data)+64), make([]byte, len(data))
	packed = packed[:codec.compress(packed, data)]
	if codec == Range && bytes.HasPrefix(packed, zstdMagic) {
		return // no command codes to that
	}
	if codec.expand(back, packed) != len(data) || !bytes.Equal(back, data) || codec.expand(back[1:], packed) != 0 {
		t.Fatalf("%v: %x does not come back in exactly its own room", codec, data)
	}
}

func FuzzCodecs(f *testing.F) {
	for i, codec := range compressors {
		plain, packed := bytes.Repeat([]byte("abracadabra"), 30), make([]byte, MaxMTU)
		f.Add(uint8(i), plain)
		f.Add(uint8(i), packed[:codec.compress(packed, plain)])
	}
	f.Fuzz(func(t *testing.T, codec uint8, data []byte) {
		checkCodec(t, compressors[int(codec)%len(compressors)], data)
	})
}

func someBytes(r *rand.Rand, n int) []byte {
	data, values := make([]byte, n), 1<<r.IntN(9)
	for i := range data {
		data[i] = byte(r.IntN(values))
	}
	return data
}

func TestRandomDatagramsSurviveSealingAndDamageIsCaught(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 1)), new(Scratch)
	for _, f := range allFormats() {
		for range 30 {
			h := Header{Slot: uint16(r.IntN(MaxSlots)), Session: uint8(r.IntN(4)), Timed: true, SentTime: uint16(r.Uint32())}
			id, body := ConnectID{1, 2, 3, 4}, append([]byte{byte(1 + r.IntN(12))}, someBytes(r, r.IntN(1<<r.IntN(12)))...)
			datagram := f.Seal(nil, h, id, body, s)
			if got, back, err := f.Open(datagram, id, s); err != nil || got != h || !bytes.Equal(back, body) || len(datagram) > f.HeaderSize(h)+len(body) {
				t.Fatalf("%+v: %+v comes back as %+v, %v", f, h, got, err)
			}
			if _, _, err := f.Open(datagram, ConnectID{9}, s); (err != nil) != f.Checksum {
				t.Fatalf("%+v: under another connection's id: %v", f, err)
			}
			checkDatagram(t, f, datagram)
			checkDatagram(t, f, datagram[:r.IntN(len(datagram))])
			datagram[r.IntN(len(datagram))] ^= 1 << r.IntN(8)
			if got, back, err := f.Open(datagram, id, s); f.Checksum && err == nil && (got != h || !bytes.Equal(back, body)) {
				t.Fatalf("%+v: a flipped bit passes the checksum", f)
			}
			checkDatagram(t, f, datagram)
		}
	}
}

func TestRandomBodiesSurviveEveryCodec(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		for _, codec := range compressors {
			checkCodec(t, codec, someBytes(r, 1+r.IntN(1<<r.IntN(13))))
		}
	}
}

func TestRandomRequestsAreSniffedInEveryFormat(t *testing.T) {
	r, s := rand.New(rand.NewPCG(3, 3)), new(Scratch)
	for _, f := range allFormats() {
		for range 30 {
			c := Command{Kind: Connect, Reliable: true, Channel: ControlChannel, Number: 1, Data: r.Uint32(), Offer: Offer{MTU: 1400, Channels: 1 + r.Uint32N(255)}}
			be.PutUint32(c.Offer.ID[:], r.Uint32())
			datagram, want := f.Seal(nil, Header{Slot: NoSlot, Timed: true, SentTime: uint16(r.Uint32())}, c.Offer.ID, c.Append(nil), s), f
			if _, _, compressed := f.Dialect.parseHeader(datagram); !compressed {
				want.Codec = Plain
			}
			if g, ok := SniffRequest(datagram, s); !ok || g.Format != want || g.Command.Offer != c.Offer || g.Command.Data != c.Data {
				t.Fatalf("%+v: %x is sniffed as %+v", f, datagram, g)
			}
		}
	}
}
