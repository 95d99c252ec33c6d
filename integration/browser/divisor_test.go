package browser

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"snaprelay/internal/lab/headless"
)

// counters is a game whose objects each hold the tick, so every update of one shows.
const counters = `
game:
  name: layout
  layout:
    tick_rate: 20
    client: {omission: true, splitting: true}
    snapshot:
      channel: 0
      forget_after: 1m
      header: [{name: tick, type: u8, role: tick}]
      record: [{name: id, type: i64, role: id}, {name: value, type: u8}]
listen: [{transport: webrtc, address: '127.0.0.1:0', origins: '*', output: frames}]`

func TestPageSetsAndClearsADivisor(t *testing.T) { headless.Each(t, pageSetsAndClearsADivisor) }

func pageSetsAndClearsADivisor(t *testing.T, b headless.Browser) {
	needModule(t)
	const plain, slowed, recordBytes = int64(1), int64(-5_000_000_000), 9
	listener := listenAsHost(t)
	relay := startRelay(t, listener.Addr(), counters)
	page := openPlayer(t, b, relay)
	succeed(t, page, "join", urlOf(relay), options{})
	host := listener.script(t)

	// Each round waits for the last to arrive, so the machine's speed plays no part.
	var tick byte
	play := func(rounds int) (slowedUpdates int) {
		for range rounds {
			tick++
			snapshot := []byte{tick}
			for _, id := range []int64{plain, slowed} {
				snapshot = append(binary.LittleEndian.AppendUint64(snapshot, uint64(id)), tick)
			}
			host.send(message{snapshot, 0, "sequenced"})
			for arrived := false; !arrived; {
				for _, m := range pageReceives(page, 1) {
					for record := range slices.Chunk(m.Data[1:], recordBytes) {
						if int64(binary.LittleEndian.Uint64(record)) == slowed {
							slowedUpdates++
						} else {
							arrived = record[recordBytes-1] == tick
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
	if updates := play(8); updates > 1 {
		t.Errorf("%d updates in 8 rounds, with a divisor of 200", updates)
	}
	request(fmt.Sprintf("clearDivisor(%dn)", slowed))
	if updates := play(8); updates < 7 {
		t.Errorf("%d updates in 8 rounds, with the divisor cleared", updates)
	}
}
