package pipeline_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/internal/edge/bundle"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

var carrier = world.Overhead{Datagram: 31, Payload: 1300}

// bundleEnd is one end of real bundles, on virtual time.
type bundleEnd struct {
	adapters.Conn
	*bundled
	session *bundle.Session
	peer    *bundleEnd
	coming  []datagram
	inbox   []world.Message
}

type datagram struct {
	data []byte
	at   time.Duration
}

func (*bundleEnd) Bundles() bool                { return true }
func (e *bundleEnd) CarriesMotion() bool        { return e.motion }
func (*bundleEnd) Hello() adapters.Hello        { return adapters.Hello{Data: 77, Channels: 3} }
func (e *bundleEnd) Overhead() world.Overhead   { return e.session.Overhead() }
func (e *bundleEnd) Stats() adapters.Stats      { return e.session.Stats() }
func (e *bundleEnd) Send(m world.Message) error { return e.session.Send(m) }

func (e *bundleEnd) Flush() {
	e.session.Flush()
	e.emit()
}

func (e *bundleEnd) emit() {
	e.session.Emit(e.now, func(data []byte) {
		if e.wire += len(data) + carrier.Datagram; e.dice.Float64() >= e.loss {
			delay := 20*time.Millisecond + time.Duration(e.dice.Float64()*float64(e.jitter))
			e.peer.coming = append(e.peer.coming, datagram{bytes.Clone(data), e.now + delay})
		}
	})
}

func (e *bundleEnd) Receive(into []world.Message) ([]world.Message, error) {
	into, e.inbox = append(into, e.inbox...), nil
	return into, nil
}

func (e *bundleEnd) arrive() {
	e.coming = slices.DeleteFunc(e.coming, func(d datagram) bool {
		if d.at <= e.now {
			var err error
			e.inbox, err = e.session.Receive(e.now, d.data, e.inbox)
			e.check(err)
		}
		return d.at <= e.now
	})
}

// bundled is like stepped, with frames in bundles over a link that has delay, and may have jitter and loss.
type bundled struct {
	t          *testing.T
	loop       pipeline.Stepper
	host       *pipeEnd
	relay, far *bundleEnd
	client     adapters.Conn
	raw        []world.Message // from which the client is getting its messages
	see        func(world.Message)

	motion      bool
	now, jitter time.Duration
	loss        float64
	dice        *rand.Rand
	wire        int // in both directions
}

var epoch = time.Unix(1000, 0)

func newBundled(t *testing.T, config string, compress bool) *bundled {
	return newBundledWith(t, config, compress, nil)
}

// newBundledWith puts a game that outlines its messages in the place of the config's, unless that is nil.
func newBundledWith(t *testing.T, config string, compress bool, outlining games.Game) *bundled {
	b := &bundled{t: t, dice: rand.New(rand.NewPCG(1, 2)), see: func(world.Message) {}, motion: outlining != nil}
	cfg, err := conf.Parse("test.yaml", []byte("upstream: {address: 127.0.0.1:1}\nlisten: {address: 127.0.0.1:2}\n"+config))
	b.check(err)
	game, settings, err := cfg.Game.Build()
	b.check(err)
	if b.motion {
		game = outlining
	}
	o := pipeline.Options{Game: game, Shaping: cfg.Listen[0].Shaping, Policy: cfg.Listen[0].Policy, Limits: cfg.Limits, Log: zerolog.Nop()}
	if game != nil {
		o.Frames = pipeline.FrameSettings(game, o.Policy)
	}
	end := func(atRelay bool) *bundleEnd {
		c := bundle.Config{AtRelay: atRelay, Carrier: carrier, Compress: compress, Probe: game != nil, MaxMessage: 1 << 20}
		return &bundleEnd{bundled: b, session: bundle.NewSession(0, c)}
	}
	b.relay, b.far = end(true), end(false)
	b.relay.peer, b.far.peer = b.far, b.relay
	host, up := newPipe()
	b.host = host
	b.client, err = rebuild.Wrap(b.far, tunnel.Welcome{Game: cfg.Game.Name, Settings: settings, Frames: o.Frames, Motion: b.motion}, b.check)
	b.check(err)
	b.loop, err = pipeline.NewStepper(epoch, b.relay, up, o)
	b.check(err)
	t.Cleanup(b.loop.Close)
	return b
}

func (b *bundled) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// wasWhole tells a message that travelled whole from one that was rebuilt, which may have the same bytes.
func (b *bundled) wasWhole(m world.Message) bool {
	return slices.ContainsFunc(b.raw, func(raw world.Message) bool {
		return len(raw.Data) > rebuild.WholeHeader && &raw.Data[rebuild.WholeHeader] == &m.Data[0]
	})
}

func (b *bundled) play(d time.Duration, messages ...world.Message) {
	for _, m := range messages {
		b.check(b.host.Send(m))
	}
	for end := b.now + d; b.now < end; b.now += 5 * time.Millisecond {
		b.relay.arrive()
		_, err := b.loop.Turn(epoch.Add(b.now))
		b.check(err)
		b.relay.emit()

		b.far.arrive()
		b.raw = slices.Clone(b.far.inbox)
		arrived, err := b.client.Receive(nil)
		b.check(err)
		for _, m := range arrived {
			b.see(m)
		}
		b.far.emit()
	}
}
