package inspect

import (
	"cmp"
	"slices"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/frame/compress"
	"snaprelay/games"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/internal/survey/recording"
)

// scene is what the ways from a host to a player have in common.
type scene struct {
	cfg                *conf.Config
	game               games.Game // nil for none
	recorded           recording.Header
	flushesEachMessage bool
}

// listenerFor returns the config's first listener with an output, or else its first listener, given that output.
func listenerFor(cfg *conf.Config, output string) conf.Listener {
	l := cfg.Listen[max(slices.IndexFunc(cfg.Listen, func(l conf.Listener) bool { return l.Output == output }), 0)]
	if l.Output != output && output == conf.Frames {
		l.MessageCompression = compress.Zstd
	}
	l.Output = output
	return l
}

// stockPart is the game's own ENet, with the settings that it was recorded with. It drops nothing, as on a steady link.
func (s scene) stockPart() enet.Part {
	l := s.recorded.Listen
	return enet.Part{Stock: true, Options: enet.Options{
		Compression: l.Compression, Checksum: l.Checksum, HoldThrottle: true, MaxMessageBytes: conf.MaxMessageBytes,
	}}
}

func partOf(e conf.Endpoint, o transports.Options) enet.Part {
	return enet.Part{Options: enet.Options{
		Compression: e.Compression, Checksum: e.Checksum, MTU: e.MTU, HoldThrottle: true, Probe: o.Probe, MaxMessageBytes: o.MaxMessageBytes,
	}}
}

func (s scene) stock(conn adapters.Conn) station {
	return &stock{conn: conn, flushesEachMessage: s.flushesEachMessage}
}

// witness is nil where the config itself has the relay withhold state.
func (s scene) witness(l conf.Listener, hello adapters.Hello) *witness {
	if s.game == nil || l.Shaping.Rate > 0 || l.Policy.Radius > 0 || len(l.Policy.Rules) > 0 {
		return nil
	}
	return newWitness(s.game, hello.Data, l.Policy.ToleranceIn(pipeline.ScaleOf(s.game)), l.Output == conf.Frames)
}

func (s scene) direct(r *replay, hello adapters.Hello) (err error) {
	if r.link, err = enet.Rehearse(hello, roundTrip, s.stockPart(), s.stockPart()); err != nil {
		return err
	}
	player, host := r.link.Ends()
	r.player, r.host = s.stock(player), s.stock(host)
	return nil
}

func (s scene) native(r *replay, hello adapters.Hello) error {
	l := listenerFor(s.cfg, conf.Native)
	options, _, err := server.Offer(s.cfg, l)
	if err != nil {
		return err
	}
	client := s.stockPart()
	l.Compression, l.Checksum = client.Compression, client.Checksum // or it could not join
	if r.link, err = enet.Rehearse(hello, roundTrip, client, partOf(l.Endpoint, transports.ForPlayers(s.cfg, l, zerolog.Nop()))); err != nil {
		return err
	}
	player, relay := r.link.Ends()
	r.player, r.witness = s.stock(player), s.witness(l, hello)
	return r.startRelay(relay, options)
}

func (s scene) frames(r *replay, hello adapters.Hello) error {
	l := listenerFor(s.cfg, conf.Frames)
	options, welcome, err := server.Offer(s.cfg, l)
	if err != nil {
		return err
	}
	if welcome.Motion { // the link has no cap, and motion left out while the relay finds that out is no fault of the config
		const ample = 1 << 30
		options.Shaping.Rate = cmp.Or(options.Shaping.Rate, ample)
	}
	r.link, err = enet.Rehearse(adapters.Hello{Data: tunnel.Marker, Channels: hello.Channels}, roundTrip,
		partOf(l.Endpoint, transports.ForUpstream(zerolog.Nop())), partOf(l.Endpoint, transports.ForPlayers(s.cfg, l, zerolog.Nop())))
	if err != nil {
		return err
	}
	carrier, relayCarrier := r.link.Ends()
	rehearsal := &tunnel.Rehearsal{Now: r.now, Wait: func() { r.link.Advance(max(r.link.Due(), r.link.Now()+shortestStep)) }}
	player, relay, err := rehearsal.Open(carrier, relayCarrier, hello, welcome, s.cfg.Limits.MessageBytes)
	if err != nil {
		return err
	}
	rebuilt, err := rebuild.Wrap(player, welcome, func(error) {})
	if err != nil {
		return err
	}
	game := &loopback{hello: hello, keeps: true}
	r.witness = s.witness(l, hello)
	loop, err := pipeline.NewStepper(r.now(), game, rebuilt, pipeline.Options{Upstream: "relay", Limits: connect.Limits(), Log: zerolog.Nop()})
	r.player = tunnelled{relayed{loop, game}, player}
	err = cmp.Or(err, r.startRelay(relay, options))
	r.host = tunnelled{r.host, relay}
	return err
}

func (r *replay) startRelay(player adapters.Conn, options pipeline.Options) error {
	game := &loopback{hello: player.Hello()}
	options.Log = zerolog.Nop()
	loop, err := pipeline.NewStepper(r.now(), player, game, options)
	r.host = relayed{loop, game}
	return err
}
