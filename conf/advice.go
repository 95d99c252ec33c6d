package conf

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"snaprelay/conf/keys"

	"github.com/dustin/go-humanize"

	"snaprelay/frame"
	"snaprelay/policy"
	"snaprelay/shaping"
)

// usualRound stands for the time between a host's rounds, which a config does not give.
const usualRound = 50 * time.Millisecond

// gap is the time that one setting puts between two updates of a moving object.
type gap struct {
	setting *keys.Node
	length  time.Duration
}

// beyondTheClient finds the rules that a player's end cannot take.
func (s *schema) beyondTheClient(root *keys.Node) (warnings []keys.Problem) {
	game, _, err := s.Game.Build()
	if game == nil || err != nil {
		return nil
	}
	d := game.Describe()
	warn := func(n *keys.Node, format string, args ...any) {
		// Listeners that inherit a setting share its warning.
		if p := n.Problem(format, args...); !slices.Contains(warnings, p) {
			warnings = append(warnings, p)
		}
	}
	for i, l := range s.Listen {
		setting := func(name string) *keys.Node {
			return cmp.Or(written(root, i, "policy", name), written(root, i, "policy", "preset"), root.Get("game"))
		}
		advice := s.Game.advice(l)
		if advice.Unmet != "" {
			warn(root.Descend("game."+s.Game.Name), "%s", advice.Unmet)
		}
		if advice.NoSelection != "" {
			for _, name := range []string{"radius", "bands", "rules"} {
				if n := written(root, i, "policy", name); n != nil {
					warn(n, "has no effect: %s", advice.NoSelection)
				}
			}
			continue
		}
		for r, rule := range l.Policy.Rules {
			if why := objection(advice.Format, rule.Treatment.Format); why != "" {
				warn(setting("rules").Elements()[r].Get("format"), "%s", why)
			}
		}
		for _, g := range gaps(l.Policy, d.TickRate, setting) {
			length := g.length.Round(time.Millisecond)
			if d.LongestSilence > 0 && length > d.LongestSilence {
				warn(g.setting, "asks for up to %v between updates, and this game's client goes at most %v without one, so the relay will send them sooner",
					length, d.LongestSilence)
			}
			if why := objection(advice.Gap, length); why != "" {
				warn(g.setting, "%s", why)
			}
		}
		if why := objection(advice.PacketInterval, l.sendInterval()); why != "" && l.pacing() == shaping.PacingPacket {
			warn(setting("send_rate"), "%s", why)
		}
		longest := l.Policy.LongestInterval(policy.Scale{TickRate: d.TickRate}, usualRound).Round(time.Millisecond)
		// An update can be late by as much again, so the threshold is passed well before the interval reaches it.
		// An object that goes in every round suits any threshold.
		if l.Output == Frames && longest > usualRound && l.Policy.Inactivity > 0 && l.Policy.Inactivity < 2*longest {
			warn(setting("inactivity_threshold"), "is too short for updates that are %v apart: a moving object will be taken for one that "+
				"has just woken, and jerk; %v would do, or auto", longest, frame.InactivityFor(longest))
		}
	}
	return warnings
}

func objection[T any](ask func(T) string, setting T) string {
	if ask == nil {
		return ""
	}
	return ask(setting)
}

func (l Listener) pacing() shaping.Pacing      { return l.Shaping.InForce(l.Policy.Preset).Pacing }
func (l Listener) sendInterval() time.Duration { return l.Policy.InForce().SendInterval(0) }

// gaps lists the settings of a policy that slow objects down. setting finds where a key was written.
func gaps(p policy.Settings, tickRate float32, setting func(name string) *keys.Node) (found []gap) {
	stages := p.InForce()
	tick := stages.SendInterval(usualRound)
	add := func(n *keys.Node, slows bool, length time.Duration) {
		if slows {
			found = append(found, gap{n, length})
		}
	}
	seconds := func(s float32) time.Duration { return time.Duration(float64(s) * float64(time.Second)) }
	// The frequency gate adds up to a round, to keep objects from falling due together.
	addFrequency := func(n *keys.Node, hertz float32) { add(n, hertz > 0, seconds(1/hertz)+usualRound) }

	add(setting("send_rate"), stages.SendRate > 0, tick)
	addFrequency(setting("frequency"), stages.Frequency)
	for i, band := range p.Bands {
		add(setting("bands").Elements()[i].Get("divisor"), band.Divisor > 1, time.Duration(band.Divisor)*tick)
	}
	for i, rule := range p.Rules {
		n, t := setting("rules").Elements()[i], rule.Treatment
		add(n.Get("interval"), t.Interval > 0, seconds(float32(t.Interval)/tickRate))
		add(n.Get("divisor"), t.Divisor > 1, time.Duration(t.Divisor)*tick)
		addFrequency(n.Get("frequency"), t.Frequency)
	}
	return found
}

// unusedStages finds the keys that serve a choice which no listener with them has made.
func (s *schema) unusedStages(root *keys.Node) (warnings []keys.Problem) {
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
		var nodes []*keys.Node
		used := map[*keys.Node]bool{}
		for i, l := range s.Listen {
			n := written(root, i, k.section, k.name)
			nodes, used[n] = append(nodes, n), used[n] || k.used(l)
		}
		for _, n := range nodes {
			if n != nil && !used[n] {
				warnings, used[n] = append(warnings, n.Problem("has no effect unless %s", k.needs)), true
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
