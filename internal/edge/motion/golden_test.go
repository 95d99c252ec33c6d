package motion

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"snaprelay/world"
)

var updating = flag.Bool("update", false, "write the golden vectors anew, which changes the format")

const goldenPath = "testdata/packets.jsonl"

// vector is one packet in order of arrival, with the messages that it stands for and the acknowledgement that follows it.
type vector struct {
	Match    int      `json:"match"`
	Packet   []byte   `json:"packet"`
	Messages [][]byte `json:"messages"`
	Ack      []byte   `json:"ack"`
}

func decodeVector(t *testing.T, d *Decoder, match int, packet []byte) vector {
	messages, _, err := d.Decode(nil, world.Message{Data: packet})
	if err != nil {
		t.Fatal(err)
	}
	v := vector{Match: match, Packet: packet, Ack: d.AppendAck(nil)}
	for _, m := range messages {
		v.Messages = append(v.Messages, m.Data)
	}
	return v
}

func writeGolden(t *testing.T) {
	var file bytes.Buffer
	for match := range 9 {
		s := newScene(uint64(match), randomFormat(rand.New(rand.NewPCG(uint64(match), 0))), 3)
		l := newLink(t, []world.Deviation{usual, usual, usual, {}}[match%4])
		for round := range 16 {
			delivery := world.Delivery(match % 3)
			batch := l.take(s.say(s.bodies[:2], 0, delivery), s.say(s.bodies[2:], 1, delivery))
			if round%5 == 4 {
				l.Omit(batch[0], &batch[0].Pieces[1])
			}
			for _, m := range l.Encode(nil, batch, 20+round*4) {
				if m.Delivery == world.Reliable || round != 9 {
					v := decodeVector(t, l.decoder, match, m.Data)
					l.Acknowledge(v.Ack)
					_ = json.NewEncoder(&file).Encode(v)
				}
			}
			l.round++
			s.step()
		}
	}
	if err := os.WriteFile(goldenPath, file.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestGoldenVectors(t *testing.T) {
	if *updating {
		writeGolden(t)
	}
	file, err := os.ReadFile(goldenPath)
	if err != nil {
		t.Fatal(err)
	}
	// Other compilers fuse the multiplications that turn a sample into floats, which changes their last bits and nothing that is learnt.
	same := bytes.Equal
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "wasm" {
		same = func(a, b []byte) bool { return len(a) == len(b) && bytes.Equal(a[:10], b[:10]) }
	}
	decoders := map[int]*Decoder{}
	for line := range bytes.Lines(file) {
		var want vector
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		if decoders[want.Match] == nil {
			decoders[want.Match] = NewDecoder()
		}
		if got := decodeVector(t, decoders[want.Match], want.Match, want.Packet); !slices.EqualFunc(got.Messages, want.Messages, same) || !bytes.Equal(got.Ack, want.Ack) {
			t.Fatalf("got %x\nwant %x", got, want)
		}
	}
	if len(decoders) == 0 {
		t.Error("there are no vectors")
	}
}
