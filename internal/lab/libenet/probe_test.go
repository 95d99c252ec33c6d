package libenet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func answersIn(datagram []byte, checksum bool) []uint16 {
	return slices.Collect(Turn{commands: commandsOf(datagram, checksum)}.Answers())
}

func TestAnswersAreTheLeadingPingAcknowledgements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		datagram := [][]byte{{0, 1}, {0x80, 1, 9, 9}}[random.IntN(2)]
		checksum := random.IntN(2) == 0
		if checksum {
			datagram = append(datagram, 1, 0xff, 1, 0xff)
		}
		var want []uint16
		for range random.IntN(8) {
			channel, number := []byte{0, 0xfe, pingChannel}[random.IntN(3)], uint16(random.Uint32())
			datagram = append(binary.BigEndian.AppendUint16(append(datagram, 1, channel, 0, 0), number), 0, 0)
			if channel == pingChannel {
				want = append(want, number)
			}
		}
		// A message whose payload looks like an acknowledgement.
		datagram = append(datagram, 7, 0, 0, 0, 0, 1, 0, 8, 1, pingChannel, 0, 5, 0, 5, 0, 0)
		if got := answersIn(datagram, checksum); !slices.Equal(got, want) {
			t.Fatalf("%x: answers %v, want %v", datagram, got, want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add([]byte{0, 1, 1, pingChannel, 0, 5, 0, 5, 0, 0}, false)
	f.Add([]byte{0x80}, true)
	f.Fuzz(func(t *testing.T, datagram []byte, checksum bool) {
		if answers := answersIn(datagram, checksum); len(answers) > len(datagram)/ackSize {
			t.Fatalf("%d answers in %d bytes", len(answers), len(datagram))
		}
	})
}
