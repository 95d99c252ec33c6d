package conf

import (
	"time"

	"snaprelay/policy"
	"snaprelay/world"
)

const (
	maxBands    = 16
	leastFactor = 0.001 // of a priority that multiplies
)

var (
	frequency = measure("a frequency in Hz", map[string]float64{"hz": 1, "/s": 1}, 0.01, 1000,
		func(v float32) any { return inUnit(v, "Hz", 1) })
	divisor  = whole[uint32]("ticks", 1, policy.MaxDivisor)
	priority = factor(0, 1000)
)

// showing prints something other than what was written, such as the preset's value for a key left out.
func showing[T any](name string, setting *T, inForce T, s syntax[T]) key {
	k := value(name, setting, s)
	k.show = func() any { return s.format(inForce) }
	return k
}

// word is one of a few constants of a string type.
func word[T ~string](choices ...T) syntax[T] {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	s := oneOf(words...)
	return syntax[T]{s.expected, func(text string) (T, error) {
		v, err := s.parse(text)
		return T(v), err
	}, func(v T) any { return string(v) }}
}

// orNone adds "none" to a setting whose zero means the preset's value. It is held as -1.
func orNone[T float32 | time.Duration](s syntax[T]) syntax[T] {
	s = s.orZero("none", "unlimited", "off", "0", "0s")
	return syntax[T]{s.expected, func(text string) (T, error) {
		v, err := s.parse(text)
		if v == 0 {
			v = -1
		}
		return v, err
	}, func(v T) any { return s.format(max(v, 0)) }}
}

// stageKeys each replace one part of the preset. Only what is written is held, so another preset fills the rest.
func stageKeys(p *policy.Settings) []key {
	own, force := &p.Stages, p.InForce()
	repeated := force.Owed == policy.OwedRepeated
	return []key{
		showing("margin", &own.Margin, force.Margin, factor(1, 10)),
		showing("linger", &own.Linger, force.Linger, orNone(duration(time.Millisecond, 5*time.Minute))),
		showing("owed", &own.Owed, force.Owed, word(policy.OwedVisible, policy.OwedChanged, policy.OwedRepeated)),
		showing("repeats", &own.Repeats, force.Repeats, whole[int]("sends", 1, 100)).shownIf(repeated),
		showing("refresh_rounds", &own.RefreshRounds, force.RefreshRounds, whole[int]("rounds", 1, 10_000)).shownIf(repeated),
		showing("send_rate", &own.SendRate, force.SendRate, orNone(frequency)),
		showing("frequency", &own.Frequency, force.Frequency, orNone(frequency)),
		showing("rank", &own.Rank, force.Rank, word(policy.RankError, policy.RankTiers, policy.RankStarvation, policy.RankStaleness)),
		showing("facing", &own.Facing, force.Facing, word(policy.FacingOff, policy.FacingSmooth, policy.FacingTable)),
		list("bands", &p.Bands, maxBands, func() policy.Band { return policy.Band{} }, func(b *policy.Band) key {
			return section("",
				value("beyond", &b.Beyond, distance(0, 1e6)).required("give the distance at which the band starts, such as 40m"),
				value("divisor", &b.Divisor, divisor).required("give 2 for every second send tick, 3 for every third, and so on"),
			)
		}),
	}
}

// gateKeys are the keys of a rule that say how often its objects go, and how much of them.
func gateKeys(t *world.Treatment, framed bool) []key {
	first := &t.PropertyPriority
	return []key{
		value("frequency", &t.Frequency, frequency.orZero("inherit")),
		value("min_frequency", &t.MinFrequency, frequency.orZero("none")).checked(func(n *node) {
			if t.Frequency > 0 && t.MinFrequency > t.Frequency {
				n.fail("%q is above the rule's frequency of %v", n.text, frequency.format(t.Frequency))
			}
		}),
		showing("divisor", &t.Divisor, max(t.Divisor, 1), divisor),
		value("max_wait", &t.MaxWait, duration(time.Millisecond, 5*time.Minute).orZero("none")),
		value("max_properties", &t.MaxProperties, whole[int]("properties", 1, int(world.Properties)).orZero("all")).shownIf(framed),
		section("properties",
			value("position", &first[world.PropertyPosition], factor(0, 1000)),
			value("rotation", &first[world.PropertyRotation], factor(0, 1000)),
			value("data", &first[world.PropertyData], factor(0, 1000)),
		).shownIf(framed && t.MaxProperties > 0),
	}
}

// written returns the node that gives a listener a key of its shaping or policy: its own, the top-level one, or nil.
func written(root *node, listener int, section, name string) *node {
	if own := root.get("listen").elements()[listener].get(section).get(name); own != nil {
		return own
	}
	return root.get(section).get(name)
}

// checkPriorities refuses a priority of 0 where it would multiply a rank away.
func (s *schema) checkPriorities(root *node) {
	refused := map[*node]bool{}
	for i, l := range s.Listen {
		rank := l.Policy.InForce().Rank
		if rank == policy.RankTiers || rank == policy.RankStaleness {
			continue
		}
		for _, rule := range written(root, i, "policy", "rules").elements() {
			n := rule.get("priority")
			if n == nil || refused[n] {
				continue
			}
			if v, err := priority.parseAlone(n.text); err == nil && v < leastFactor {
				refused[n] = true
				n.fail("%q needs rank: tiers or staleness; with rank: %s a priority multiplies, so the least is %v", n.text, rank, leastFactor)
			}
		}
	}
}
