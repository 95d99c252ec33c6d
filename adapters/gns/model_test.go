package gns

import (
	"context"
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

const modelRate, modelBuffer = 10 << 10, 40 << 10

var oneChannel = adapters.Hello{Channels: 1}

func onTheModel(t *testing.T, m world.Message) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		carrier := memory.Listen(memory.Options{})
		defer carrier.Close()
		from := must(steam.Dialer(carrier.Dial, steam.Options{SendRate: modelRate, SendBuffer: modelBuffer})(t.Context(), oneChannel))
		o = overload(closedAtEnd(t, from), closedAtEnd(t, must(carrier.Accept(t.Context()))), m)
	})
	return o
}

func onTheLibrary(t *testing.T, work []world.Message) []outcome {
	e := endpoint("127.0.0.1:0", modelRate)
	e.Steam.SendBuffer = modelBuffer
	l := listening(t, e, link.Options{})
	e.Address = l.Addr().String()
	outcomes := make([]outcome, len(work))
	var running sync.WaitGroup
	for i, m := range work {
		from, to := must(dialer(e, link.Options{})(patiently(t), oneChannel)), must(l.Accept(patiently(t)))
		running.Go(func() {
			outcomes[i] = overload(from, to, m)
			over, end := context.WithCancel(t.Context())
			end()
			from.Close(over, 0)
		})
		time.Sleep(30 * time.Millisecond) // so that one is filled at a time
	}
	running.Wait()
	return outcomes
}

func TestTheSteamStyleModelIsWithinATenthOfTheLibrary(t *testing.T) {
	var work []world.Message
	for _, size := range []int{30, 100, 650, 1200, 2000} {
		work = append(work, world.Message{Data: make([]byte, size)}, world.Message{Data: make([]byte, size), Delivery: world.Unsequenced})
	}
	// The library runs on real time, so what a stall may have spoiled is measured again.
	for attempt := 0; attempt < 4 && len(work) > 0; attempt++ {
		var differing []world.Message
		for i, library := range onTheLibrary(t, work) {
			m, model := work[i], onTheModel(t, work[i])
			ratios := outcome{model.accepted / library.accepted, model.queueTime / library.queueTime, model.rate / library.rate}
			t.Logf("%d bytes in mode %d: the model's ratios to the library are %+.3v", len(m.Data), m.Delivery, ratios)
			if !(max(math.Abs(ratios.accepted-1), math.Abs(ratios.queueTime-1), math.Abs(ratios.rate-1)) <= 0.1) {
				differing = append(differing, m)
			}
		}
		work = differing
	}
	if len(work) > 0 {
		t.Errorf("%d kinds of message differ by more than a tenth", len(work))
	}
}
