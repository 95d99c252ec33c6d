package gns

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"snaprelay/internal/lab/gnspeer"
	"snaprelay/world"
)

const game = `game:
  name: layout
  layout:
    tick_rate: 25
    client: {omission: true, splitting: true}
    snapshot:
      channel: 1
      forget_after: 30s
      header: [{name: type, type: u8, equals: 5}, {name: tick, type: u32, role: tick}, {name: count, type: u16, role: count}]
      record: [{name: id, type: u32, role: id}, {name: position, type: f32, count: 3, role: position}]
`

const (
	objects, headerSize, recordSize = 1000, 7, 16
	period                          = time.Second / 25
	ticks                           = 200
	aftermath                       = 2500 * time.Millisecond // for which the clients listen to a silent host
)

var le = binary.LittleEndian

func snapshot(tick int) []byte {
	data := le.AppendUint16(le.AppendUint32([]byte{5}, uint32(tick)), objects)
	for id := range uint32(objects) {
		data = le.AppendUint32(data, id)
		for _, v := range []float32{float32(id), float32(tick) / 10, 0} {
			data = le.AppendUint32(data, math.Float32bits(v))
		}
	}
	return data
}

// seen is what a client made of a match.
type seen struct {
	p99, p99OfNews time.Duration
	events         []byte
	objects        map[uint32]bool // in the last two seconds
	lastStates     int             // records of the last tick
}

// look takes an age from every snapshot, and apart from those that tell the client something new. The two differ
// once the host has stopped: the relay then repeats the last state against loss, which the library does not report in time.
func look(client *gnspeer.Peer, sent []time.Time) (s seen) {
	s.objects = map[uint32]bool{}
	newest, ages, agesOfNews := map[uint32]uint32{}, []time.Duration{0}, []time.Duration{0}
	for _, m := range client.Messages() {
		if m.Data[0] != 5 {
			s.events = append(s.events, m.Data[1])
			continue
		}
		tick, news := le.Uint32(m.Data[1:]), false
		for record := range slices.Chunk(m.Data[headerSize:], recordSize) {
			id := le.Uint32(record)
			news, newest[id] = news || tick > newest[id], max(tick, newest[id])
			if tick >= ticks-50 {
				s.objects[id] = true
			}
			if tick == ticks-1 {
				s.lastStates++
			}
		}
		if age := m.At.Sub(sent[tick]); tick > 50 {
			if ages = append(ages, age); news {
				agesOfNews = append(agesOfNews, age)
			}
		}
	}
	s.p99, s.p99OfNews = percentile99(ages), percentile99(agesOfNews)
	return s
}

func percentile99(ages []time.Duration) time.Duration {
	slices.Sort(ages)
	return ages[len(ages)*99/100]
}

// The host offers 400 kB/s to two clients at once, whose links both have the library's default of 256 KiB/s.
func TestStateStaysFreshUnderTheLibrarysDefaultCap(t *testing.T) {
	directHost, relayedHost := gnspeer.Start(t), gnspeer.Start(t)
	relayedHost.SetRate(10_000_000)
	clients := []*gnspeer.Peer{gnspeer.Join(t, directHost.Listen()), gnspeer.Join(t, relay(t, "gns", relayedHost.Listen(), "gns", game))}
	relayedHost.Await("connect", 0)

	var sent []time.Time
	var events []byte
	clock := time.NewTicker(period)
	defer clock.Stop()
	for tick := range ticks {
		<-clock.C
		sent = append(sent, time.Now())
		for _, host := range []*gnspeer.Peer{relayedHost, directHost} {
			if tick%25 == 0 {
				host.Send(0, world.Message{Data: []byte{7, byte(tick)}})
			}
			host.Send(0, world.Message{Data: snapshot(tick), Channel: 1, Delivery: world.Unsequenced})
		}
		if tick%25 == 0 {
			events = append(events, byte(tick))
		}
	}
	time.Sleep(aftermath)
	clients[1].Until("every event and every object", func() bool {
		s := look(clients[1], sent)
		return len(s.events) >= len(events) && len(s.objects) == objects
	})
	direct, relayed := look(clients[0], sent), look(clients[1], sent)
	t.Logf("the 99th percentile of the state's age is %v, and %v without repeats, against %v directly", relayed.p99, relayed.p99OfNews, direct.p99)
	// On a quiet machine the ratio is over 20.
	if direct.p99 < 1500*time.Millisecond || relayed.p99OfNews > direct.p99/4 {
		t.Error("the relay does not keep the state fresh where a direct connection fails to")
	}
	// It goes once as news, once to settle, and after waits of at least 50 ms, 200 ms, 800 ms and then 1 s.
	if most := 6 + int((time.Since(sent[ticks-1])-2*time.Second)/time.Second); relayed.lastStates > most*objects {
		t.Errorf("%d objects' last states came in %d records, want at most %d each", objects, relayed.lastStates, most)
	}
	if !bytes.Equal(relayed.events, events) {
		t.Errorf("the events are %v, want %v", relayed.events, events)
	}
}
