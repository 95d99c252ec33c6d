package wire

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"
)

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.DecodeString(string(text))
	return err
}

type captured struct {
	From, Codec string
	Hex         hexBytes
	Expanded    hexBytes `json:"expanded_body"`
	Slot        uint16
	Session     uint8
	SentTime    *uint16 `json:"sent_time"`
	Commands    []map[string]any
}

type vectors struct {
	Conversations []struct {
		Name      string
		Datagrams []captured
	}
	RangeCoder []struct {
		Name          string
		Input, Output hexBytes
		Length        int    `json:"input_length"`
		CRC           string `json:"input_crc32"`
	} `json:"range_coder"`
	Godot []captured
}

func loadVectors(t *testing.T) (v vectors) {
	t.Helper()
	text, err := os.ReadFile("testdata/vectors.json")
	if err == nil {
		err = json.Unmarshal(text, &v)
	}
	if err != nil || len(v.Conversations) == 0 || len(v.RangeCoder) == 0 || len(v.Godot) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return v
}

func fieldsOf(c Command) map[string]any {
	o := c.Offer
	return map[string]any{
		"type": c.Append(nil)[0], "channel": c.Channel, "number": c.Number, "data": c.Data, "length": len(c.Payload),
		"acknowledged": c.Place, "echoed_time": c.Echo, "unreliable_number": c.Place, "group": c.Place,
		"start": c.Place, "count": c.Count, "index": c.Index, "total": c.Total, "offset": c.Offset,
		"slot": o.Slot, "session_to_caller": o.ToCaller, "session_to_listener": o.ToListener, "mtu": o.MTU, "window": o.Window,
		"channels": o.Channels, "incoming": o.Bandwidth.Incoming, "outgoing": o.Bandwidth.Outgoing, "connect_id": hex.EncodeToString(o.ID[:]),
		"interval": o.Throttle.Interval, "acceleration": o.Throttle.Acceleration, "deceleration": o.Throttle.Deceleration,
	}
}

func formatNamed(name string) Format {
	f := Format{Checksum: strings.Contains(name, "checksum")}
	for i, dialect := range DialectNames {
		if strings.HasPrefix(name, dialect) {
			f.Dialect = Dialect(i)
		}
	}
	if strings.Contains(name, "range") {
		f.Codec = Range
	}
	return f
}

func TestCapturedConversations(t *testing.T) {
	for _, conversation := range loadVectors(t).Conversations {
		t.Run(conversation.Name, func(t *testing.T) {
			f, s := formatNamed(conversation.Name), new(Scratch)
			request, ok := SniffRequest(conversation.Datagrams[0].Hex, s)
			if !ok || request.Format != f {
				t.Fatalf("the request is sniffed as %+v", request.Format)
			}
			offer := request.Command.Offer
			called := func(d Dialect, slot uint16) bool { return d == f.Dialect && slot == offer.Slot }
			if answer, ok := SniffAnswer(conversation.Datagrams[1].Hex, offer.ID, s, called); !ok || answer.Format != f {
				t.Fatalf("the answer is sniffed as %+v", answer.Format)
			}
			for _, d := range conversation.Datagrams {
				checkCaptured(t, f, offer.ID, d)
			}
		})
	}
}

func checkCaptured(t *testing.T, f Format, id ConnectID, d captured) {
	t.Helper()
	s, want := new(Scratch), Header{Slot: d.Slot, Session: d.Session, Timed: d.SentTime != nil}
	if want.Timed {
		want.SentTime = *d.SentTime
	}
	if f.Dialect != ZPL && d.Slot == MaxSlots {
		want.Slot = NoSlot
	}
	h, body, err := f.Open(d.Hex, id, s)
	if err != nil || h != want || d.Expanded != nil && !bytes.Equal(body, d.Expanded) {
		t.Fatalf("%x opens as %+v, %x, %v", d.Hex, h, body, err)
	}
	var written []byte
	for _, fields := range d.Commands {
		var c Command
		body, _ = c.Parse(body)
		for name, value := range fields {
			if number, ok := value.(float64); ok {
				value = uint32(number)
			}
			if got := fieldsOf(c)[name]; name != "name" && fmt.Sprint(got) != fmt.Sprint(value) {
				t.Errorf("%x: %s is %v, want %v", d.Hex, name, got, value)
			}
		}
		written = c.Append(written)
	}
	if sealed := f.Seal(nil, h, id, written, s); len(body) > 0 || !bytes.Equal(sealed, d.Hex) {
		t.Errorf("%x is sealed as %x, with %d bytes unread", d.Hex, sealed, len(body))
	}
}

func TestRangeCoderVectors(t *testing.T) {
	x := uint32(1)
	rules := map[string]func(int) byte{
		"all values":            func(i int) byte { return byte(i) },
		"zeros":                 func(int) byte { return 0 },
		"zero after each value": func(i int) byte { return []byte{byte(1 + i/2), 0}[i%2] },
		"pair after each value": func(i int) byte { return []byte{byte(3 + i/3), 1, 2}[i%3] },
		"noise":                 func(int) byte { x = 1103515245*x + 12345; return byte(x >> 16) },
	}
	for _, v := range loadVectors(t).RangeCoder {
		for i := range v.Length {
			v.Input = append(v.Input, rules[v.Name](i))
		}
		if v.Length > 0 && fmt.Sprintf("%08x", crc32.ChecksumIEEE(v.Input)) != v.CRC {
			t.Fatalf("%s: the rule gives another input", v.Name)
		}
		out := make([]byte, MaxMTU)
		if !bytes.Equal(out[:Range.compress(out, v.Input)], v.Output) || !bytes.Equal(out[:Range.expand(out, v.Output)], v.Input) {
			t.Errorf("%s does not match", v.Name)
		}
	}
}

func TestGodotsCodecs(t *testing.T) {
	for _, d := range loadVectors(t).Godot {
		s := new(Scratch)
		codec, ok := Format{}.SniffCodec(d.Hex, ConnectID{}, s)
		if _, body, err := (Format{Codec: codec}).Open(d.Hex, ConnectID{}, s); !ok || codec.String() != d.Codec || !bytes.Equal(body, d.Expanded) {
			t.Errorf("%s is sniffed as %v, and expands to %x, %v", d.Codec, codec, body, err)
		}
		if g, ok := SniffRequest(d.Hex, s); ok != (Kind(d.Expanded[0]&kindMask) == Connect) || ok && g.Format != (Format{Codec: codec}) {
			t.Errorf("%s as a request: %+v, %v", d.Codec, g.Format, ok)
		}
	}
}
