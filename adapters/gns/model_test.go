package gns

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/link"
	"snaprelay/adapters/memory"
	"snaprelay/adapters/steam"
	"snaprelay/world"
)

// outcome is what a connection makes of more than it can send.
type outcome struct {
	accepted  float64 // messages in a full buffer
	queueTime float64 // seconds, of that buffer
	rate      float64 // messages that arrive in a second
}

// overload fills the buffer, and then watches it drain.
func overload(from, to adapters.Conn, m world.Message) (o outcome) {
	began := time.Now()
	for ; from.Send(m) == nil; o.accepted++ {
	}
	from.Flush()
	queueTime := from.Stats().QueueTime
	o.queueTime = (queueTime + time.Since(began)).Seconds()

	// The library catches up after a stall, so its best moment shows its rate.
	var arrived []world.Message
	for time.Since(began) < queueTime*3/4 {
		time.Sleep(10 * time.Millisecond)
		if arrived, _ = to.Receive(arrived); time.Since(began) > queueTime/2 {
			o.rate = max(o.rate, float64(len(arrived))/time.Since(began).Seconds())
		}
	}
	return o
}

func TestTheSteamStyleModelIsWithinATenthOfTheLibrary(t *testing.T) {
	const rate, buffer = 16 << 10, 64 << 10
	e := endpoint("127.0.0.1:0", rate)
	e.Steam.SendBuffer = buffer
	l := listening(t, e, link.Options{})
	e.Address = l.Addr().String()
	hello := adapters.Hello{Channels: 1}

	var work []world.Message
	for _, size := range []int{8, 30, 100, 650, 1200, 2000} {
		work = append(work, world.Message{Data: make([]byte, size)}, world.Message{Data: make([]byte, size), Delivery: world.Unsequenced})
	}
	library := make([]outcome, len(work))
	var running sync.WaitGroup
	for i, m := range work {
		from := closedAtEnd(t, must(dialer(e, link.Options{})(patiently(t), hello)))
		to := must(l.Accept(patiently(t)))
		running.Go(func() { library[i] = overload(from, to, m) })
		time.Sleep(30 * time.Millisecond) // so that one is filled at a time
	}
	running.Wait()

	for i, m := range work {
		t.Run(fmt.Sprintf("%d bytes in mode %d", len(m.Data), m.Delivery), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				carrier := memory.Listen(memory.Options{})
				defer carrier.Close()
				from := closedAtEnd(t, must(steam.Dialer(carrier.Dial, steam.Options{SendRate: rate, SendBuffer: buffer})(t.Context(), hello)))
				model, real := overload(from, closedAtEnd(t, must(carrier.Accept(t.Context()))), m), library[i]
				ratios := outcome{model.accepted / real.accepted, model.queueTime / real.queueTime, model.rate / real.rate}
				t.Logf("the library: %.4g; the model's ratios to it: %+.3v", real, ratios)
				if !(max(math.Abs(ratios.accepted-1), math.Abs(ratios.queueTime-1), math.Abs(ratios.rate-1)) <= 0.1) {
					t.Error("they differ by more than a tenth")
				}
			})
		})
	}
}
