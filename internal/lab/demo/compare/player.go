package compare

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/internal/edge/connect"
	"snaprelay/internal/lab/netem"
	"snaprelay/internal/lab/sim"
	"snaprelay/internal/serve/transports"
)

// rejoinPause is long enough to read why a player left.
const rejoinPause = 1500 * time.Millisecond

var errReconfigured = errors.New("the new setting needs a new connection")

// player is a stand-in client that joins again whenever its connection ends.
type player struct {
	target netip.AddrPort

	mu     sync.Mutex
	link   link
	output string
	visit  *visit // the latest, or nil before the first
}

// visit is one connection. It has a proxy of its own, since a proxy never forgets a client.
type visit struct {
	context.Context // its cause says why the visit ended
	leave           context.CancelCauseFunc
	began           time.Time
	framed          bool
	client          *sim.Client
	proxy           *netem.Proxy
}

func (p *player) run(ctx context.Context, log zerolog.Logger) {
	for ctx.Err() == nil {
		v, err := p.begin(ctx)
		if err != nil {
			log.Error().Err(err).Msg("a stand-in player cannot join")
		} else {
			v.leave(v.play(log))
			v.proxy.Close()
			if errors.Is(context.Cause(v), errReconfigured) {
				continue
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(rejoinPause):
		}
	}
}

func (p *player) begin(ctx context.Context) (*visit, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	up, down := p.link.emulated()
	proxy, err := netem.NewProxy(p.target, up, down, rand.Uint64())
	if err != nil {
		return nil, err
	}
	p.visit = &visit{began: time.Now(), framed: p.output == conf.Frames, client: sim.NewClient(), proxy: proxy}
	p.visit.Context, p.visit.leave = context.WithCancelCause(ctx)
	return p.visit, nil
}

func (v *visit) play(log zerolog.Logger) error {
	server := conf.DefaultEndpoint()
	server.Address = v.proxy.Addr().String()
	if v.framed {
		local := server
		local.Address = loopback
		listener, err := transports.Listen(local, transports.ForGame(log))
		if err != nil {
			return err
		}
		relay := transports.Dialer(server, transports.ForUpstream(log))
		defer connect.Start(connect.Options{Listener: listener, Relay: relay, Name: "the relay", Log: log}).Close()
		server.Address = listener.Addr().String()
	}
	conn, err := transports.Dialer(server, transports.Options{})(v, adapters.Hello{Channels: sim.Channels})
	if err != nil {
		return errors.New("no answer")
	}
	return v.client.Play(v, conn)
}

func (p *player) latest() *visit {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.visit
}

func (p *player) setLink(l link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.link = l; p.visit != nil {
		p.visit.proxy.Set(l.emulated())
	}
}

// rejoin ends the present visit. The next is ready for the given output.
func (p *player) rejoin(output string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.output = output; p.visit != nil {
		p.visit.leave(errReconfigured)
	}
}
