package pipeline_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

// pipeEnd is one end of a connection that takes no time.
type pipeEnd struct {
	adapters.Conn
	peer     *pipeEnd
	inbox    []world.Message
	reliable uint64
	lose     func() bool
}

func newPipe() (a, b *pipeEnd) {
	a, b = new(pipeEnd), new(pipeEnd)
	a.peer, b.peer = b, a
	return a, b
}

func (p *pipeEnd) Send(m world.Message) error {
	if m.Delivery == world.Reliable {
		p.reliable++
	} else if p.lose != nil && p.lose() {
		return nil
	}
	m.Data = bytes.Clone(m.Data)
	p.peer.inbox = append(p.peer.inbox, m)
	return nil
}

func (p *pipeEnd) Receive(into []world.Message) ([]world.Message, error) {
	into, p.inbox = append(into, p.inbox...), nil
	return into, nil
}

func (*pipeEnd) Flush()                  {}
func (*pipeEnd) Hello() adapters.Hello   { return adapters.Hello{Data: 77, Channels: 3} }
func (p *pipeEnd) Stats() adapters.Stats { return adapters.Stats{Delivered: p.reliable} }
func (*pipeEnd) Overhead() world.Overhead {
	return world.Overhead{Datagram: 32, Message: 8, Piece: 24, Payload: 1300}
}

// stepped is a host, a player's loop and the player's end of either output, stepped a millisecond at a time.
type stepped struct {
	t          *testing.T
	loop       pipeline.Stepper
	host, down *pipeEnd
	client     adapters.Conn
	now, wake  time.Time
	see        func(world.Message) // the client
}

func eachOutput(t *testing.T, name, config string, story func(*stepped)) {
	for _, output := range []string{"native", "frames"} {
		t.Run(name+"/"+output, func(t *testing.T) { story(newStepped(t, output, config)) })
	}
}

func newStepped(t *testing.T, output, config string) *stepped {
	s := &stepped{t: t, now: time.Unix(1000, 0)}
	cfg, err := conf.Parse("test.yaml", []byte("upstream: {address: 127.0.0.1:1}\nlisten: {address: 127.0.0.1:2}\n"+config))
	s.check(err)
	game, settings, err := cfg.Game.Build()
	s.check(err)
	o := pipeline.Options{Game: game, Shaping: cfg.Listen[0].Shaping, Policy: cfg.Listen[0].Policy, Limits: cfg.Limits, Log: zerolog.Nop()}
	if output == "frames" {
		o.Frames = pipeline.FrameSettings(game, o.Policy)
	}
	host, up := newPipe()
	down, client := newPipe()
	s.host, s.down = host, down
	s.client, err = rebuild.Wrap(client, tunnel.Welcome{Game: cfg.Game.Name, Settings: settings, Frames: o.Frames}, s.check)
	s.check(err)
	s.loop, err = pipeline.NewStepper(s.now, down, up, o)
	s.check(err)
	t.Cleanup(s.loop.Close)
	return s
}

func (s *stepped) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// play has the host send some messages, and then lets time pass.
func (s *stepped) play(d time.Duration, messages ...world.Message) {
	for _, m := range messages {
		s.check(s.host.Send(m))
	}
	for end := s.now.Add(d); s.now.Before(end); s.now = s.now.Add(min(time.Millisecond, end.Sub(s.now))) {
		if len(s.host.peer.inbox)+len(s.down.inbox) == 0 && (s.wake.IsZero() || s.now.Before(s.wake)) {
			continue
		}
		var err error
		s.wake, err = s.loop.Turn(s.now)
		s.check(err)
		arrived, err := s.client.Receive(nil)
		s.check(err)
		for _, m := range arrived {
			if s.see != nil {
				s.see(m)
			}
		}
	}
}
