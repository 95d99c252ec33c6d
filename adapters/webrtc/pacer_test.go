package webrtc

import (
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// tap notes the last byte of each datagram that is written.
type tap struct {
	net.PacketConn
	mu    sync.Mutex
	marks []byte
	bytes int
}

func (t *tap) WriteTo(datagram []byte, _ net.Addr) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.marks = append(t.marks, datagram[len(datagram)-1])
	t.bytes += len(datagram)
	return len(datagram), nil
}

func TestPacer(t *testing.T) {
	const shortest, gapSize = 13, sackSize + 4
	type sender func(size int, marks string)
	for name, c := range map[string]struct {
		act         func(*pacer, sender)
		atOnce, all string
	}{
		"the newest report stands for the others": {func(_ *pacer, send sender) { send(sackSize, "abc") }, "a", "ac"},
		"data is never held":                      {func(_ *pacer, send sender) { send(dataHeaders+shortest, "abc") }, "abc", "abc"},
		"kinds do not displace each other": {func(_ *pacer, send sender) {
			send(forwardSize, "ab")
			send(sackSize, "cd")
			send(gapSize, "ef")
		}, "ace", "abcdef"},
		"bulk is acknowledged without a wait": {func(p *pacer, send sender) {
			send(sackSize, "ab")
			p.received(mostUnreported)
		}, "ab", "ab"},
		"a report is not left behind a burst": {func(p *pacer, send sender) {
			send(sackSize, "ab")
			for range mostOvertaking {
				p.hold(make([]byte, 1000), nil, nil)
			}
		}, "ab", "ab"},
		"nothing is held once stopped": {func(p *pacer, send sender) {
			send(sackSize, "ab")
			p.stop()
			send(sackSize, "cd")
		}, "abcd", "abcd"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var wire tap
				socket := paced{&wire, &pacer{}}
				socket.pacer.start(shortest)
				c.act(socket.pacer, func(size int, marks string) {
					datagram := make([]byte, recordOverhead+size)
					for _, mark := range []byte(marks) {
						datagram[0], datagram[len(datagram)-1] = applicationData, mark
						_, _ = socket.WriteTo(datagram, nil)
					}
				})
				for _, want := range []string{c.atOnce, c.all} {
					wire.mu.Lock()
					if got := slices.Sorted(slices.Values(wire.marks)); string(got) != want {
						t.Errorf("%q left, want %q", got, want)
					}
					wire.mu.Unlock()
					time.Sleep(3 * reportInterval)
				}
			})
		})
	}
}

func TestAThriftyPacerSendsFewReportsAndMostBesideData(t *testing.T) {
	for name, c := range map[string]struct {
		size  int
		alert bool
		alone int
	}{
		"with no gap":                     {sackSize, true, 1},
		"of a gap":                        {sackSize + 4, false, 1},
		"of a gap that a resend waits on": {sackSize + 4, true, 21},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var wire tap
				socket := paced{&wire, &pacer{thrifty: true}}
				if socket.pacer.start(13); c.alert {
					socket.pacer.alert()
				}
				const rounds, dataSize = 39, 500
				for range rounds {
					for mark, size := range []int{c.size + recordOverhead, dataSize} {
						datagram := make([]byte, size)
						datagram[0], datagram[size-1] = applicationData, byte(mark)
						_, _ = socket.WriteTo(datagram, nil)
					}
					time.Sleep(26 * time.Millisecond)
				}
				wire.mu.Lock()
				alone, reports := len(wire.marks)-rounds, (wire.bytes-rounds*dataSize)/(c.size+recordOverhead)
				wire.mu.Unlock()
				if alone > c.alone+1 || alone < c.alone-1 || reports < 6 {
					t.Errorf("%d reports left in a second, %d of them alone, want about %d alone", reports, alone, c.alone)
				}
				time.Sleep(time.Second)
			})
		})
	}
}
