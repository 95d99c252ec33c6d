package bench

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"snaprelay/conf"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/policy"
)

// Game is the one that the stand-in host speaks.
const Game = "tessera"

// mostContenders keeps a run to about ten minutes.
const mostContenders = 64

const (
	allPresets = "all"
	rateFlag   = "rate"
)

// setting is an option that may take several values. Each value makes a relay contender of its own.
type setting struct {
	flag   string
	values []string
	apply  func(c *Contender, l *conf.Listener, value string) error
}

func (o Options) settings() []setting {
	return []setting{
		{"game", o.Games, func(c *Contender, _ *conf.Listener, value string) error {
			c.Config.Game.Name = value
			return expect(value, Game, conf.NoGame)
		}},
		{"transport", o.Transports, func(_ *Contender, l *conf.Listener, value string) error {
			l.Transport = value
			return expect(value, conf.ENet, conf.WebRTC, conf.Steam)
		}},
		{"send-rate", o.SendRates, func(_ *Contender, l *conf.Listener, value string) (err error) {
			l.Steam.SendRate, err = conf.ParseSendRate(value)
			return err
		}},
		{"preset", o.presets(), func(_ *Contender, l *conf.Listener, value string) error {
			l.Policy.Preset = value
			return expect(value, append(policy.Presets(), allPresets)...)
		}},
		{rateFlag, o.Rates, func(c *Contender, l *conf.Listener, value string) (err error) {
			l.Shaping.Rate, err = conf.ParseRate(value)
			c.Unrated = l.Shaping.Rate == 0
			return err
		}},
		{"output", o.Outputs, func(_ *Contender, l *conf.Listener, value string) error {
			l.Output, l.MessageCompression = value, cmp.Or(l.MessageCompression, tunnel.Zstd)
			return expect(value, conf.Native, conf.Frames)
		}},
		{"tolerance", o.Tolerances, func(_ *Contender, l *conf.Listener, value string) (err error) {
			l.Policy.Tolerance, err = conf.ParseTolerance(value)
			return err
		}},
	}
}

func (o Options) presets() []string {
	var names []string
	for _, name := range o.Presets {
		if name == allPresets {
			names = append(names, policy.Presets()...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

func expect(value string, known ...string) error {
	if !slices.Contains(known, value) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(known, ", "))
	}
	return nil
}

// lineup returns the contenders in the order of the table's columns.
func (o Options) lineup() ([]Contender, error) {
	relays, err := o.relays()
	if err != nil {
		return nil, err
	}
	names := o.Contenders
	if len(names) == 0 && len(relays) > 1 {
		return relays, nil
	} else if len(names) == 0 {
		names = []string{Direct.Name, Engine.Name, Relay.Name}
	}
	groups := map[string][]Contender{Direct.Name: {Direct}, Engine.Name: {Engine}, Relay.Name: relays}
	var all []Contender
	for _, name := range names {
		if err := expect(name, Direct.Name, Engine.Name, Relay.Name); err != nil {
			return nil, fmt.Errorf("contender %w", err)
		}
		all = append(all, groups[name]...)
	}
	return all, nil
}

// relays returns a contender for each combination of settings, named by those in which they differ.
func (o Options) relays() ([]Contender, error) {
	relays := []Contender{Relay}
	if len(o.Configs) > 0 {
		relays = nil
	}
	for _, file := range o.Configs {
		cfg, err := loadConfig(file)
		if err != nil {
			return nil, err
		}
		relays = append(relays, Contender{Name: Relay.Name + suffix(o.Configs, filepath.Base(file)), Config: cfg})
	}
	for _, s := range o.settings() {
		var err error
		if relays, err = s.multiply(relays); err != nil {
			return nil, fmt.Errorf("--%s: %w", s.flag, err)
		}
	}
	onSteam := false
	for i := range relays {
		relays[i].Connect = o.Connect
		onSteam = onSteam || relays[i].Config.Listen[0].Transport == conf.Steam
	}
	if len(o.SendRates) > 0 && !onSteam {
		return nil, fmt.Errorf("--send-rate needs --transport %s", conf.Steam)
	}
	return relays, nil
}

func (s setting) multiply(relays []Contender) (product []Contender, err error) {
	if len(s.values) == 0 {
		return relays, nil
	}
	if count := len(relays) * len(s.values); count > mostContenders {
		return nil, fmt.Errorf("that makes %d contenders; the limit is %d", count, mostContenders)
	}
	for _, base := range relays {
		for _, value := range s.values {
			label := value
			if value == "none" {
				label = "no-" + s.flag
			}
			c := base.With(base.Name+suffix(s.values, label), func(*conf.Config, *conf.Listener) {})
			if c.series = cmp.Or(base.series, base.Name); s.flag != rateFlag {
				c.series += suffix(s.values, label)
			}
			if err := s.apply(&c, &c.Config.Listen[0], value); err != nil {
				return nil, err
			}
			product = append(product, c)
		}
	}
	return product, nil
}

// suffix is what a label adds to a contender's name: nothing if there was no choice.
func suffix(choices []string, label string) string {
	if len(choices) < 2 {
		return ""
	}
	return " " + label
}
