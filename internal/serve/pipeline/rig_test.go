package pipeline_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/conf"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

// rig is one player's loop between two links in memory, on virtual time.
type rig struct {
	*testing.T
	options      pipeline.Options
	front, back  *memory.Listener
	player       *pipeline.Player
	client, host adapters.Conn
	log          bytes.Buffer
	life         context.Context
	stop         context.CancelFunc
	done         chan struct{}
}

func virtually(t *testing.T, story func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, life: t.Context(), front: memory.Listen(memory.Options{}), back: memory.Listen(memory.Options{}), done: make(chan struct{})}
		r.options = pipeline.Options{Dial: r.back.Dial, Upstream: "host", Limits: conf.DefaultLimits(), Log: zerolog.New(&r.log)}
		defer r.close()
		story(r)
	})
}

func (r *rig) close() {
	r.stop()
	<-r.done
	for _, conn := range []adapters.Conn{r.client, r.host} {
		if conn != nil {
			conn.Close(r.Context(), 0)
		}
	}
	r.must(errors.Join(r.front.Close(), r.back.Close()))
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// describe makes the game that of conf/layout-cgame.yaml.
func (r *rig) describe() {
	cfg, err := conf.Load("../../../conf/layout-cgame.yaml", conf.Overrides{})
	r.must(err)
	r.options.Game, _, err = cfg.Game.Build()
	r.must(err)
	r.options.Shaping, r.options.Policy = cfg.Listen[0].Shaping, cfg.Listen[0].Policy
}

// arrive connects the client and starts the loop.
func (r *rig) arrive() {
	var err error
	r.client, err = r.front.Dial(r.Context(), adapters.Hello{Data: 42, Channels: 3})
	r.must(err)
	conn, err := r.front.Accept(r.Context())
	r.must(err)
	r.run(conn)
}

func (r *rig) run(conn adapters.Conn) {
	r.player = pipeline.New(conn, r.options)
	var ctx context.Context
	ctx, r.stop = context.WithCancel(r.life)
	go func() {
		defer close(r.done)
		r.player.Run(ctx)
	}()
}

func (r *rig) join() {
	r.arrive()
	var err error
	r.host, err = r.back.Accept(r.Context())
	r.must(err)
}

func (r *rig) send(conn adapters.Conn, messages ...world.Message) {
	r.Helper()
	for _, m := range messages {
		r.must(conn.Send(m))
	}
	conn.Flush()
}

// after returns what has reached a connection once some time has passed.
func (r *rig) after(wait time.Duration, conn adapters.Conn) ([]world.Message, *adapters.Ended) {
	time.Sleep(wait)
	synctest.Wait()
	messages, err := conn.Receive(nil)
	ended, _ := errors.AsType[*adapters.Ended](err)
	return messages, ended
}

// discardAfter lets some time pass, and empties a connection that must still be open.
func (r *rig) discardAfter(wait time.Duration, conn adapters.Conn) {
	r.Helper()
	if _, ended := r.after(wait, conn); ended != nil {
		r.Fatal(ended)
	}
}

// endsWith waits for the loop to end, and looks for its reason in the log.
func (r *rig) endsWith(reason string) {
	r.Helper()
	select {
	case <-r.done:
	case <-time.After(5 * time.Minute):
		r.Fatal("the loop is still running")
	}
	if !strings.Contains(r.log.String(), reason) {
		r.Errorf("the log lacks %q:\n%s", reason, &r.log)
	}
}

func event(number, size int) world.Message {
	return world.Message{Data: append([]byte{200, byte(number)}, make([]byte, size)...), Channel: 2}
}

func spawn(id uint32) world.Message {
	return world.Message{Data: append(binary.LittleEndian.AppendUint32([]byte{2, 0, 9, 0}, id), "crate\x00\x00\x00\x00\x00\x00\x00"...)}
}

const snapshotHeader, recordSize = 12, 36

// snapshot puts objects 1 to count at x.
func snapshot(tick uint32, count int, x float32) world.Message {
	data := binary.LittleEndian.AppendUint32([]byte{5, 0, byte(count), byte(count >> 8)}, tick)
	data = append(data, 0, 0, 0, 0)
	for id := range uint32(count) {
		for _, word := range []uint32{id + 1, math.Float32bits(x), 0, 0, 0, 0, 0, math.Float32bits(1), 100} {
			data = binary.LittleEndian.AppendUint32(data, word)
		}
	}
	return world.Message{Data: data, Channel: 1, Delivery: world.Sequenced}
}

// shown returns where the last of some messages leave each object.
func shown(messages []world.Message) map[uint32]float32 {
	places := map[uint32]float32{}
	for _, m := range messages {
		for at := snapshotHeader; m.Channel == 1 && at < len(m.Data); at += recordSize {
			places[binary.LittleEndian.Uint32(m.Data[at:])] = math.Float32frombits(binary.LittleEndian.Uint32(m.Data[at+4:]))
		}
	}
	return places
}
