package pipeline_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

func TestUnknownMessagesPassUnchangedAndAtOnce(t *testing.T) {
	virtually(t, func(r *rig) {
		r.join()
		if hello := r.host.Hello(); hello.Data != 42 || hello.Channels != 3 {
			r.Errorf("the host was greeted with %+v", hello)
		}
		sent := []world.Message{
			{Data: []byte("a")}, {Data: []byte("b"), Channel: 1, Delivery: world.Sequenced}, {Data: []byte("c"), Channel: 2, Delivery: world.Unsequenced},
		}
		for _, way := range [][2]adapters.Conn{{r.client, r.host}, {r.host, r.client}} {
			r.send(way[0], sent...)
			if got, _ := r.after(0, way[1]); !reflect.DeepEqual(got, sent) {
				r.Errorf("got %v, want %v", got, sent)
			}
		}
		if b := r.player.Stats().Bytes; b.FromHost != 3 || b.FromPlayer != 3 {
			r.Errorf("counted %+v, want 3 bytes each way", b)
		}
	})
}

func (r *rig) delayHost(delay time.Duration) {
	r.options.Dial = func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		select {
		case <-time.After(delay):
			return r.back.Dial(ctx, hello)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func TestWhatAPlayerSendsBeforeTheHostAnswersIsKept(t *testing.T) {
	virtually(t, func(r *rig) {
		r.delayHost(time.Second)
		r.arrive()
		sent := []world.Message{event(1, 10), event(2, 10)}
		r.send(r.client, sent...)
		r.host, _ = r.back.Accept(r.Context())
		if got, _ := r.after(0, r.host); !reflect.DeepEqual(got, sent) {
			r.Errorf("got %v, want %v", got, sent)
		}
	})
}

func TestEachLimitEndsThePlayerAndIsNamed(t *testing.T) {
	for reason, story := range map[string]func(*rig){
		"cannot reach the host": func(r *rig) {
			r.delayHost(time.Hour)
			r.arrive()
		},
		"limits.early_bytes": func(r *rig) {
			r.delayHost(time.Second)
			r.options.Limits.EarlyBytes = 1000
			r.arrive()
			r.send(r.client, event(1, 1000))
		},
		"limits.upstream_rate": func(r *rig) {
			r.options.Limits.UpstreamRate, r.options.Limits.MessageBytes = 1000, 1000
			r.join()
			r.send(r.client, event(1, 990), event(2, 990), event(3, 990), event(4, 990))
		},
		"limits.queue_bytes": func(r *rig) {
			r.options.Shaping.Rate, r.options.Limits.QueueBytes = 1000, 5000
			r.join()
			r.send(r.host, event(1, 3000), event(2, 3000), event(3, 3000))
		},
		"too many objects": func(r *rig) {
			r.describe()
			r.options.Limits.Objects = 2
			r.join()
			r.send(r.host, spawn(1), spawn(2), spawn(3))
		},
		"recovered from a panic": func(r *rig) {
			r.options.Dial = func(context.Context, adapters.Hello) (adapters.Conn, error) { panic("a fault") }
			r.arrive()
		},
	} {
		t.Run(reason, func(t *testing.T) {
			virtually(t, func(r *rig) {
				story(r)
				r.endsWith(reason)
				if _, ended := r.after(time.Second, r.client); ended == nil {
					r.Error("the client is still connected")
				}
			})
		})
	}
}

func TestWaitingMessagesAndDisconnectDataOutliveTheHost(t *testing.T) {
	virtually(t, func(r *rig) {
		r.options.Shaping.Rate = 5000
		r.join()
		sent := []world.Message{event(1, 3000), event(2, 3000), event(3, 3000)}
		r.send(r.host, sent...)
		r.host.Close(r.Context(), 7)
		r.host = nil
		r.endsWith("host ended the connection")
		if got, ended := r.after(time.Second, r.client); !reflect.DeepEqual(got, sent) || ended == nil || ended.Data != 7 {
			r.Errorf("the client got %d of 3 messages, and then %v", len(got), ended)
		}
	})
}

func TestAKickedPlayerIsGone(t *testing.T) {
	virtually(t, func(r *rig) {
		r.join()
		r.player.Kick()
		r.endsWith("player kicked")
		if _, ended := r.after(time.Second, r.host); ended == nil {
			r.Error("the host still has the player")
		}
		if err := r.player.SetRate(r.Context(), 1000); !errors.Is(err, pipeline.ErrGone) {
			r.Errorf("a command gives %v", err)
		}
	})
}

func TestAPlayersOwnRateOutlastsAReload(t *testing.T) {
	virtually(t, func(r *rig) {
		r.describe()
		r.join()
		r.must(r.player.SetRate(r.Context(), 9000))
		shaping := r.options.Shaping
		shaping.Rate = 5000
		r.player.Configure(shaping, r.options.Policy)
		if r.discardAfter(0, r.client); r.player.Stats().Rate != 9000 {
			r.Errorf("the rate is %d, want the player's own", r.player.Stats().Rate)
		}
		r.must(r.player.SetRate(r.Context(), 0))
		if r.discardAfter(0, r.client); r.player.Stats().Rate != 5000 {
			r.Errorf("the rate is %d, want the config's", r.player.Stats().Rate)
		}
	})
}
