package bench

import (
	"cmp"

	"snaprelay/conf"
	"snaprelay/internal/lab/sim"
	"snaprelay/world"
)

// Contender is one way of getting the host's state to the player.
type Contender struct {
	Name string
	// Optimized turns on the host's own optimized mode, in place of legacy snapshots.
	Optimized bool
	// Config is the relay's, or nil for no relay. Only its first listener is
	// used, without its addresses, certificates and tokens.
	Config *conf.Config
	// Unrated leaves the relay without a shaping.rate. Otherwise a config that has none takes the link's Rate.
	Unrated bool
	// Connect puts the player behind relay connect. Otherwise the player dials
	// the listener itself: with stock ENet, or with WebRTC as a browser would.
	// Frames imply it.
	Connect bool

	series string // the name without the rate, if that differs
}

func (c Contender) String() string { return c.Name }

// The standing contenders.
var (
	Direct = Contender{Name: "direct"}
	Engine = Contender{Name: "engine", Optimized: true}
	Relay  = Contender{Name: "relay", Config: defaultConfig()}
)

// With returns a relay contender under another name, with changes to a copy of its config and first listener.
func (c Contender) With(name string, change func(*conf.Config, *conf.Listener)) Contender {
	cfg := *c.Config
	cfg.Listen = []conf.Listener{cfg.Listen[0]}
	change(&cfg, &cfg.Listen[0])
	c.Name, c.Config = name, &cfg
	return c
}

func (c Contender) connects() bool {
	return c.Config != nil && (c.Connect || c.Config.Listen[0].Output == conf.Frames)
}

// exact reports whether the relay is asked to keep every bit of the game's state.
func (c Contender) exact() bool {
	return c.Config != nil && c.Config.Game.Name != conf.NoGame && c.Config.Listen[0].Policy.Tolerance == world.Deviation{}
}

// astrayLimit is the stand-in's own thresholds, or the relay's tolerance where that is larger.
func (c Contender) astrayLimit() world.Deviation {
	limit := sim.RestTolerance
	if c.Config != nil && c.Config.Game.Name != conf.NoGame {
		allowed := c.Config.Listen[0].Policy.Tolerance
		limit = world.Deviation{Position: max(limit.Position, allowed.Position), Rotation: max(limit.Rotation, allowed.Rotation)}
	}
	return limit
}

// rateOn returns the relay's shaping.rate on a link, or zero if it has none.
func (c Contender) rateOn(link Link) int {
	if c.Config == nil || c.Unrated {
		return 0
	}
	return cmp.Or(c.Config.Listen[0].Shaping.Rate, link.Rate)
}

// configOn returns a private copy of the relay's config, fit for loopback, or nil for a contender without a relay.
func (c Contender) configOn(link Link) *conf.Config {
	if c.Config == nil {
		return nil
	}
	return c.With(c.Name, func(cfg *conf.Config, l *conf.Listener) {
		l.Shaping.Rate = c.rateOn(link)
		for _, e := range []*conf.Endpoint{&cfg.Upstream, &l.Endpoint} {
			e.Address, e.WebRTC = loopback, conf.DefaultEndpoint().WebRTC
		}
	}).Config
}

// loadConfig reads a config that need not name the game or any address. An empty name gives the defaults.
func loadConfig(file string) (*conf.Config, error) {
	return conf.Load(file, conf.Overrides{Game: Game, Upstream: "127.0.0.1:7777", Listen: "127.0.0.1:7778"})
}

func defaultConfig() *conf.Config {
	cfg, err := loadConfig("")
	if err != nil {
		panic(err)
	}
	return cfg
}
