package conf

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"snaprelay/frame"
	"snaprelay/games/layout"
	"snaprelay/policy"
	"snaprelay/shaping"
)

const (
	// usualRound is the time between a host's rounds, which a config does not give. It is Tessera's default.
	usualRound = 50 * time.Millisecond
	// interpolatedRounds is how far behind the host Tessera's client shows the world.
	interpolatedRounds = 2
)

// gap is the time that one setting puts between two updates of a moving object.
type gap struct {
	setting *node
	length  time.Duration
}

// beyondTheClient finds the rules that a player's end cannot take.
func (s *schema) beyondTheClient(root *node) (warnings []Problem) {
	game, _, err := s.Game.Build()
	if game == nil || err != nil {
		return nil
	}
	d := game.Describe()
	warn := func(n *node, format string, args ...any) {
		// Listeners that inherit a setting share its warning.
		if p := n.problem(format, args...); !slices.Contains(warnings, p) {
			warnings = append(warnings, p)
		}
	}
	for i, l := range s.Listen {
		setting := func(name string) *node {
			return cmp.Or(written(root, i, "policy", name), written(root, i, "policy", "preset"), root.get("game"))
		}
		if described, ok := s.Game.Settings.(layout.Settings); ok && !described.Client.Omission {
			for _, name := range []string{"radius", "bands", "rules"} {
				if n := written(root, i, "policy", name); n != nil {
					warn(n, "has no effect: without the layout's client.omission, every snapshot is sent whole")
				}
			}
			continue
		}
		stockTessera := s.Game.Name == "tessera" && l.Output == Native
		for r, rule := range l.Policy.Rules {
			if stockTessera && rule.Treatment.Format == "quantized_body" && !s.Game.QuantizedBody {
				warn(setting("rules").elements()[r].get("format"), "sends a kind of record that not every Tessera client reads; "+
					"if yours all do, set game.quantized_body: true")
			}
		}
		for _, g := range gaps(l.Policy, d.TickRate, setting) {
			length := g.length.Round(time.Millisecond)
			if d.LongestSilence > 0 && length > d.LongestSilence {
				warn(g.setting, "asks for up to %v between updates, and this game's client goes at most %v without one, so the relay will send them sooner",
					length, d.LongestSilence)
			}
			if stockTessera && length > interpolatedRounds*usualRound {
				warn(g.setting, "puts up to %v between updates, and Tessera's client interpolates over %d rounds (%v by default), "+
					"so objects will pause and jump; output: frames fills such gaps", length, interpolatedRounds, interpolatedRounds*usualRound)
			}
		}
		if tick := l.sendInterval(); stockTessera && l.pacing() == shaping.PacingPacket && tick > usualRound {
			warn(setting("send_rate"), "with packet pacing sends one packet in %v, which starves the clock of Tessera's client: "+
				"it needs one in each of the host's rounds (%v by default)", tick.Round(time.Millisecond), usualRound)
		}
		longest := l.Policy.LongestInterval(policy.Scale{TickRate: d.TickRate}, usualRound).Round(time.Millisecond)
		// An update can be late by as much again, so the threshold is passed well before the interval reaches it.
		if l.Output == Frames && l.Policy.Inactivity > 0 && l.Policy.Inactivity < 2*longest {
			warn(setting("inactivity_threshold"), "is too short for updates that are %v apart: a moving object will be taken for one that "+
				"has just woken, and jerk; %v would do, or auto", longest, frame.InactivityFor(longest))
		}
	}
	return warnings
}

func (l Listener) pacing() shaping.Pacing      { return l.Shaping.InForce(l.Policy.Preset).Pacing }
func (l Listener) sendInterval() time.Duration { return l.Policy.InForce().SendInterval(0) }

// gaps lists the settings of a policy that slow objects down. setting finds where a key was written.
func gaps(p policy.Settings, tickRate float32, setting func(name string) *node) (found []gap) {
	stages := p.InForce()
	tick := stages.SendInterval(usualRound)
	add := func(n *node, slows bool, length time.Duration) {
		if slows {
			found = append(found, gap{n, length})
		}
	}
	seconds := func(s float32) time.Duration { return time.Duration(float64(s) * float64(time.Second)) }
	// The frequency gate adds up to a round, to keep objects from falling due together.
	addFrequency := func(n *node, hertz float32) { add(n, hertz > 0, seconds(1/hertz)+usualRound) }

	add(setting("send_rate"), stages.SendRate > 0, tick)
	addFrequency(setting("frequency"), stages.Frequency)
	for i, band := range p.Bands {
		add(setting("bands").elements()[i].get("divisor"), band.Divisor > 1, time.Duration(band.Divisor)*tick)
	}
	for i, rule := range p.Rules {
		n, t := setting("rules").elements()[i], rule.Treatment
		add(n.get("interval"), t.Interval > 0, seconds(float32(t.Interval)/tickRate))
		add(n.get("divisor"), t.Divisor > 1, time.Duration(t.Divisor)*tick)
		addFrequency(n.get("frequency"), t.Frequency)
	}
	return found
}

// unusedStages finds the keys that serve a choice which no listener with them has made.
func (s *schema) unusedStages(root *node) (warnings []Problem) {
	repeated := func(l Listener) bool { return l.Policy.InForce().Owed == policy.OwedRepeated || s.Game.Name == NoGame }
	for _, k := range []struct {
		section, name, needs string
		used                 func(Listener) bool
	}{
		{"policy", "repeats", "policy.owed is repeated", repeated},
		{"policy", "refresh_rounds", "policy.owed is repeated", repeated},
		{"shaping", "event_tries", "shaping.pacing is packet", func(l Listener) bool { return l.pacing() == shaping.PacingPacket }},
		{"shaping", "snapshot_rate", "game.name names a game", func(l Listener) bool { return s.Game.Name != NoGame || l.Shaping.SnapshotRate == 0 }},
	} {
		var nodes []*node
		used := map[*node]bool{}
		for i, l := range s.Listen {
			n := written(root, i, k.section, k.name)
			nodes, used[n] = append(nodes, n), used[n] || k.used(l)
		}
		for _, n := range nodes {
			if n != nil && !used[n] {
				warnings, used[n] = append(warnings, n.problem("has no effect unless %s", k.needs)), true
			}
		}
	}
	return warnings
}

// Notes returns what follows from the settings and is not plain from them.
func (c *Config) Notes() (notes []string) {
	for _, l := range c.Listen {
		switch {
		case l.pacing() != shaping.PacingEven && c.Game.Name == NoGame && l.Shaping.Rate == 0:
			notes = append(notes, fmt.Sprintf("listener %s: with no game and no shaping.rate nothing is paced, and there is no ceiling", l.Address))
		case l.pacing() == shaping.PacingPacket:
			notes = append(notes, fmt.Sprintf("listener %s: %s", l.Address, l.ceiling(c.Limits.Players)))
		}
		if slices.ContainsFunc(l.Shaping.Lanes, func(r shaping.LaneRule) bool { return r.Prefix != nil }) {
			notes = append(notes, fmt.Sprintf("listener %s: lanes never reorder the reliable messages of one channel, "+
				"so one that matches a prefix still waits for those before it", l.Address))
		}
	}
	return notes
}

// ceiling describes the most that packet pacing lets out.
func (l Listener) ceiling(players int) string {
	packets := 1 / l.sendInterval().Seconds()
	each := packets * float64(l.Shaping.PacketBytes)
	why := fmt.Sprintf("%.4g packets a second of %d bytes, before headers and messages larger than a packet", packets, l.Shaping.PacketBytes)
	if rate := float64(l.Shaping.Rate); rate > 0 && rate < each {
		each, why = rate, "shaping.rate, which is below "+why
	}
	return fmt.Sprintf("the bandwidth ceiling is %s for each player and %s for %d (%s)",
		humanize.SIWithDigits(each, 2, "B/s"), humanize.SIWithDigits(each*float64(players), 2, "B/s"), players, why)
}
