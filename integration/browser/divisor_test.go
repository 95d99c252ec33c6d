package browser

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"snaprelay/internal/lab/headless"
)

// jumpers is a game whose objects jump about, so that no position can be told without an update.
var jumpers = strings.Replace(counters, "{name: value, type: u8}", "{name: at, type: f32, count: 3, role: position}", 1)

func TestPageSetsAndClearsADivisor(t *testing.T) { headless.Each(t, pageSetsAndClearsADivisor) }

func pageSetsAndClearsADivisor(t *testing.T, b headless.Browser) {
	needModule(t)
	const plain, slowed, recordBytes = int64(1), int64(-5_000_000_000), 20
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), jumpers)
	page := openPlayer(t, b, relay)
	succeed(t, page, "join", urlOf(relay), options{})
	host := listener.script(t)

	// Each round waits for the last to arrive, so the machine's speed plays no part.
	var tick byte
	play := func(rounds int) (slowedUpdates int) {
		for range rounds {
			tick++
			snapshot, x := []byte{tick}, float32(int(tick)*int(tick)*int(tick)%101)
			for _, id := range []int64{plain, slowed} {
				snapshot = must(binary.Append(binary.LittleEndian.AppendUint64(snapshot, uint64(id)), binary.LittleEndian, [3]float32{x}))
			}
			host.send(message{snapshot, 0, "sequenced"})
			for arrived := false; !arrived; {
				for _, m := range pageReceives(page, 1) {
					for record := range slices.Chunk(m.Data[1:], recordBytes) {
						if shown := math.Float32frombits(binary.LittleEndian.Uint32(record[8:])); math.Abs(float64(shown-x)) > 0.01 {
							continue
						}
						if int64(binary.LittleEndian.Uint64(record)) == plain {
							arrived = true
						} else {
							slowedUpdates++
						}
					}
				}
			}
		}
		return slowedUpdates
	}
	// The request is in force once a reliable message that follows it has reached the host.
	request := func(call string) {
		if !headless.Call[bool](page, fmt.Sprintf("() => connection.%s && connection.send(new Uint8Array(1))", call)) {
			t.Fatalf("%s was not sent", call)
		}
		if _, ended := host.receive(1); ended != nil {
			t.Fatal(ended)
		}
	}

	play(1)
	request(fmt.Sprintf("setDivisor(%d, 200)", slowed))
	for play(8) > 1 { // until the page has acknowledged an object, every update of it is sent
		if tick > 100 {
			t.Fatal("a divisor of 200 holds nothing back")
		}
	}
	request(fmt.Sprintf("clearDivisor(%dn)", slowed))
	if updates := play(8); updates < 7 {
		t.Errorf("%d updates in 8 rounds, with the divisor cleared", updates)
	}
}
