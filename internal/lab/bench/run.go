package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"snaprelay/adapters"
	"snaprelay/conf"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

const (
	warmUp         = time.Second
	connectTimeout = 10 * time.Second
	// eventGrace is how long after the rest an event may arrive without counting as lost.
	eventGrace = 2 * time.Second
	tick       = time.Second / sim.TickRate
)

// Run plays one case with one player, and returns what it measured.
func Run(ctx context.Context, c Case) (Result, error) {
	c.Trace, c.Rest = c.Trace.Head(cmp.Or(c.Replay, defaultReplay)), cmp.Or(c.Rest, defaultRest)
	if c.Trace.Duration() <= warmUp {
		return Result{}, fmt.Errorf("the trace lasts %v, and its first second is not measured", c.Trace.Duration())
	}
	if c.Outage > 0 && outageStart+c.Outage+time.Second > c.Trace.Duration() {
		return Result{}, fmt.Errorf("an outage of %v that starts at %v leaves less than a second of the %v replay", c.Outage, outageStart, c.Trace.Duration())
	}
	p, err := openPath(c)
	if err != nil {
		return Result{}, err
	}
	defer p.close()
	host := sim.StartHost(p.host, sim.HostOptions{
		Trace: c.Trace, Clients: 1, Rest: c.Rest, Props: c.Props, Everything: c.Everything,
		Optimized: c.Contender.Optimized, Budget: c.Link.Budget, Audit: c.Contender.exact(),
	})
	defer host.Close()

	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := p.dial(connecting, adapters.Hello{Channels: sim.Channels})
	if err != nil {
		return Result{}, fmt.Errorf("connecting the player: %w", err)
	}
	client := sim.NewClient()
	if c.Contender.exact() {
		client.Audit()
	}
	playing, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- client.Play(playing, conn) }()

	var result Result
	select {
	case <-host.Started():
		result, err = measure(ctx, c, p, host, client)
	case <-connecting.Done():
		err = fmt.Errorf("waiting for the player to reach the host: %w", connecting.Err())
	}
	stop()
	if cause := <-ended; cause != nil {
		result.Disconnected = cause.Error()
	}
	return result, err
}

func measure(ctx context.Context, c Case, p *path, host *sim.Host, client *sim.Client) (Result, error) {
	m := newMeter(c, p, host, client)
	for n := 1; n <= len(c.Trace.Frames)+sim.Ticks(c.Rest); n++ {
		if err := sleep(ctx, time.Until(host.TimeOf(m.startTick+uint32(n)))); err != nil {
			return Result{}, err
		}
		m.sample(n, time.Now())
	}
	<-host.Rested()
	truth := host.Truth(1)
	limit := c.Contender.astrayLimit()
	astray := len(client.AstrayBeyond(truth, limit))
	for waited := time.Duration(0); waited < eventGrace && len(client.Log().Events) < truth.Events; waited += tick {
		if err := sleep(ctx, tick); err != nil {
			return Result{}, err
		}
	}
	result := m.result(truth)
	result.Series = cmp.Or(c.Contender.series, c.Contender.Name)
	if cfg := c.Contender.Config; cfg != nil && cfg.Game.Name != conf.NoGame {
		result.Preset = cfg.Listen[0].Policy.Preset
	}
	result.Verdict = client.Judge(truth)
	result.Astray, result.AstrayMM, result.AstrayDeg = astray, limit.Position*1000, limit.Rotation*180/math.Pi
	if c.Contender.exact() {
		result.Exactness = new(host.Exactness(client))
	}
	result.PropRecords = map[string]int{}
	for kind, count := range client.Log().SceneKinds {
		if count > 0 {
			result.PropRecords[tesserawire.Kind(kind).String()] = count
		}
	}
	if p.relay != nil {
		result.RelayCounters = map[string]uint64{}
		for counter, count := range p.relay.Stats().Lifetime.Counters {
			if count > 0 {
				result.RelayCounters[world.Counter(counter).String()] = count
			}
		}
	}
	return result, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
