package conf

import (
	"time"

	"snaprelay/conf/keys"

	"snaprelay/policy"
	"snaprelay/world"
)

const (
	maxBands    = 16
	leastFactor = 0.001 // of a priority that multiplies
)

var (
	divisor  = keys.Whole[uint32]("ticks", 1, policy.MaxDivisor)
	priority = keys.Factor(0, 1000)
)

// showing prints something other than what was written, such as the preset's value for a key left out.
func showing[T any](name string, setting *T, inForce T, s keys.Syntax[T]) keys.Key {
	k := keys.Value(name, setting, s)
	k.Show = func() any { return s.Format(inForce) }
	return k
}

// word is one of a few constants of a string type.
func word[T ~string](choices ...T) keys.Syntax[T] {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	s := keys.OneOf(words...)
	return keys.Syntax[T]{Expected: s.Expected, Parse: func(text string) (T, error) {
		v, err := s.Parse(text)
		return T(v), err
	}, Format: func(v T) any { return string(v) }}
}

// orNone adds "none" to a setting whose zero means the preset's value. It is held as -1.
func orNone[T float32 | time.Duration](s keys.Syntax[T]) keys.Syntax[T] {
	s = s.OrZero("none", "unlimited", "off", "0", "0s")
	return keys.Syntax[T]{Expected: s.Expected, Parse: func(text string) (T, error) {
		v, err := s.Parse(text)
		if v == 0 {
			v = -1
		}
		return v, err
	}, Format: func(v T) any { return s.Format(max(v, 0)) }}
}

// stageKeys each replace one part of the preset. Only what is written is held, so another preset fills the rest.
func stageKeys(p *policy.Settings) []keys.Key {
	own, force := &p.Stages, p.InForce()
	repeated := force.Owed == policy.OwedRepeated
	return []keys.Key{
		showing("margin", &own.Margin, force.Margin, keys.Factor(1, 10)),
		showing("linger", &own.Linger, force.Linger, orNone(keys.Duration(time.Millisecond, 5*time.Minute))),
		showing("owed", &own.Owed, force.Owed, word(policy.OwedVisible, policy.OwedChanged, policy.OwedRepeated)),
		showing("repeats", &own.Repeats, force.Repeats, keys.Whole[int]("sends", 1, 100)).ShownIf(repeated),
		showing("refresh_rounds", &own.RefreshRounds, force.RefreshRounds, keys.Whole[int]("rounds", 1, 10_000)).ShownIf(repeated),
		showing("send_rate", &own.SendRate, force.SendRate, orNone(keys.Frequency)),
		showing("frequency", &own.Frequency, force.Frequency, orNone(keys.Frequency)),
		showing("rank", &own.Rank, force.Rank, word(policy.RankError, policy.RankTiers, policy.RankStarvation, policy.RankStaleness)),
		showing("facing", &own.Facing, force.Facing, word(policy.FacingOff, policy.FacingSmooth, policy.FacingTable)),
		keys.List("bands", &p.Bands, maxBands, func() policy.Band { return policy.Band{} }, func(b *policy.Band) keys.Key {
			return keys.Section("",
				keys.Value("beyond", &b.Beyond, keys.Distance(0, 1e6)).Required("give the distance at which the band starts, such as 40m"),
				keys.Value("divisor", &b.Divisor, divisor).Required("give 2 for every second send tick, 3 for every third, and so on"),
			)
		}),
	}
}

// gateKeys are the keys of a rule that say how often its objects go, and how much of them.
func gateKeys(t *world.Treatment, framed bool) []keys.Key {
	first := &t.PropertyPriority
	return []keys.Key{
		keys.Value("frequency", &t.Frequency, keys.Frequency.OrZero("inherit")),
		keys.Value("min_frequency", &t.MinFrequency, keys.Frequency.OrZero("none")).Checked(func(n *keys.Node) {
			if t.Frequency > 0 && t.MinFrequency > t.Frequency {
				n.Fail("%q is above the rule's frequency of %v", n.Text(), keys.Frequency.Format(t.Frequency))
			}
		}),
		showing("divisor", &t.Divisor, max(t.Divisor, 1), divisor),
		keys.Value("max_wait", &t.MaxWait, keys.Duration(time.Millisecond, 5*time.Minute).OrZero("none")),
		keys.Value("max_properties", &t.MaxProperties, keys.Whole[int]("properties", 1, int(world.Properties)).OrZero("all")).ShownIf(framed),
		keys.Section("properties",
			keys.Value("position", &first[world.PropertyPosition], keys.Factor(0, 1000)),
			keys.Value("rotation", &first[world.PropertyRotation], keys.Factor(0, 1000)),
			keys.Value("data", &first[world.PropertyData], keys.Factor(0, 1000)),
		).ShownIf(framed && t.MaxProperties > 0),
	}
}

// written returns the node that gives a listener a key of its shaping or policy: its own, the top-level one, or nil.
func written(root *keys.Node, listener int, section, name string) *keys.Node {
	if own := root.Get("listen").Elements()[listener].Get(section).Get(name); own != nil {
		return own
	}
	return root.Get(section).Get(name)
}

// checkPriorities refuses a priority of 0 where it would multiply a rank away.
func (s *schema) checkPriorities(root *keys.Node) {
	refused := map[*keys.Node]bool{}
	for i, l := range s.Listen {
		rank := l.Policy.InForce().Rank
		if rank == policy.RankTiers || rank == policy.RankStaleness {
			continue
		}
		for _, rule := range written(root, i, "policy", "rules").Elements() {
			n := rule.Get("priority")
			if n == nil || refused[n] {
				continue
			}
			if v, err := priority.ParseAlone(n.Text()); err == nil && v < leastFactor {
				refused[n] = true
				n.Fail("%q needs rank: tiers or staleness; with rank: %s a priority multiplies, so the least is %v", n.Text(), rank, leastFactor)
			}
		}
	}
}
