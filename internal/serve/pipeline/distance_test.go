package pipeline_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
)

// pingedHost is a connection that notes what is added to its round trip.
type pingedHost struct {
	adapters.Conn
	added atomic.Int64
}

func (*pingedHost) Terms() adapters.Terms         { return adapters.Terms{} }
func (*pingedHost) Declare(adapters.Terms)        {}
func (*pingedHost) Open() bool                    { return true }
func (*pingedHost) Distance() time.Duration       { return 0 }
func (h *pingedHost) AddDistance(d time.Duration) { h.added.Store(int64(d)) }

func TestAnIdlePlayersPingFollowsALinkThatGivesNoSignal(t *testing.T) {
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			virtually(t, func(r *rig) {
				host := new(pingedHost)
				r.options.Dial = func(ctx context.Context, hello adapters.Hello) (_ adapters.Conn, err error) {
					host.Conn, err = r.back.Dial(ctx, hello)
					return host, err
				}
				r.joinBy(w, memory.Link{Delay: 10 * time.Millisecond})
				time.Sleep(time.Second)
				far := memory.Link{Delay: 75 * time.Millisecond}
				r.front.SetLinks(far, far)
				time.Sleep(time.Minute)
				if added := time.Duration(host.added.Load()); (added - 2*far.Delay).Abs() > 10*time.Millisecond {
					r.Errorf("the host reads %v more, want %v", added, 2*far.Delay)
				}
			})
		})
	}
}
