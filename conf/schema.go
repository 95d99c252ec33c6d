package conf

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"snaprelay/games"
	"snaprelay/games/godot4"
	"snaprelay/games/tessera"
	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	formatVersion  = 1
	maxListeners   = 16
	maxRules       = 1000
	maxPlayers     = 4000      // ENet has 4095 peers, and a few are kept for turning players away
	minMTU, maxMTU = 576, 4096 // ENet's own bounds
)

var knownGames = map[string]games.Description{"tessera": tessera.Describe(), godot3Name: {}, godot4Name: godot4.Describe(), layoutGame: {}}

// schema lists every key once, for reading and for printing.
type schema struct {
	*Config
	version int
	dir     string    // of the file, for the paths in it
	files   []string  // that the config names
	unused  []Problem // keys of another transport
	// What a listener has unless it says otherwise.
	shaping shaping.Settings
	policy  policy.Settings
}

func newSchema(dir string) *schema {
	return &schema{
		dir: dir,
		Config: &Config{
			Game:     Game{Name: NoGame},
			Upstream: DefaultEndpoint(),
			Limits:   DefaultLimits(),
			Log:      Log{Level: "info"},
		},
		shaping: shaping.Settings{PacketBytes: shaping.DefaultPacketBytes},
		policy:  policy.Defaults(),
	}
}

func (s *schema) root() key {
	s.version = formatVersion
	return section("",
		value("version", &s.version, version),
		s.gameSection(),
		section("upstream", append(s.upstreamKeys(&s.Upstream), s.separateAddressesKey())...).
			required("give the game host as upstream.address, or with --upstream HOST:PORT"),
		// These two are printed within each listener, where they take effect.
		shapingSection(&s.shaping, s.policy.Preset).shownIf(false),
		s.policySection(&s.policy, true).shownIf(false),
		s.listenList(),
		limitsSection(&s.Limits),
		s.adminSection(),
		section("log", value("level", &s.Log.Level, oneOf("debug", "info", "warn", "error"))),
	)
}

func (s *schema) gameSection() key {
	names := append([]string{NoGame}, slices.Sorted(maps.Keys(knownGames))...)
	name := value("name", &s.Game.Name, oneOf(names...))
	keys := []key{
		name,
		value("quantized_body", &s.Game.QuantizedBody, boolean).shownIf(s.Game.Name == "tessera"),
		value("compressed_frames", &s.Game.PlainParts, negated).shownIf(s.Game.Name == "tessera"),
		s.layoutKey(),
	}
	keys = append(keys, s.godot3Keys()...)
	keys = append(keys, s.godot4Keys()...)
	return either(section("game", keys...), name)
}

func (s *schema) listenList() key {
	const advice = "give the players' port as a listener's address, or with --listen HOST:PORT"
	fresh := func() Listener {
		return Listener{Endpoint: DefaultEndpoint(), Output: Native, Shaping: s.shaping, Policy: s.policy}
	}
	k := list("listen", &s.Listen, maxListeners, fresh, func(l *Listener) key {
		return section("", append(append(s.listenerKeys(&l.Endpoint), s.outputKeys(l)...),
			shapingSection(&l.Shaping, l.Policy.Preset),
			s.listenerPolicy(l),
		)...)
	})
	readList := k.read
	k.read = func(n *node) {
		if n.kind != scalarNode && len(n.elements()) == 0 {
			n.fail("is empty; %s", advice)
		}
		readList(n)
	}
	return k.required(advice)
}

// listenerPolicy prints, without a game, only the keys that reach the pacing.
func (s *schema) listenerPolicy(l *Listener) key {
	k := s.policySection(&l.Policy, l.Output == Frames)
	if s.Game.Name == NoGame {
		paces := slices.DeleteFunc(slices.Clone(k.inner), func(inner key) bool { return !setsPacing(inner.name) })
		k.show = section("", paces...).shownIf(l.pacing() != shaping.PacingEven).show
	}
	return k
}

func setsPacing(policyKey string) bool { return policyKey == "preset" || policyKey == "send_rate" }

// policySection prints the keys of frames only if framed.
func (s *schema) policySection(p *policy.Settings, framed bool) key {
	freshRule := func() policy.Rule { return policy.Rule{Treatment: world.DefaultTreatment()} }
	return section("policy", slices.Concat([]key{
		value("preset", &p.Preset, oneOf(policy.Presets()...)),
		value("radius", &p.Radius, distance(0.001, 1e6).orZero("none")),
		either(section("tolerance",
			value("position", &p.Tolerance.Position, positionTolerance),
			value("rotation", &p.Tolerance.Rotation, angle),
		), value("tolerance", &p.Tolerance, exact)),
		value("inactivity_threshold", &p.Inactivity, inactivity).shownIf(framed),
	}, stageKeys(p), []key{
		list("rules", &p.Rules, maxRules, freshRule, func(r *policy.Rule) key { return s.ruleSection(r, framed) }),
	})...)
}

func (s *schema) ruleSection(r *policy.Rule, framed bool) key {
	m, t, words := &r.Match, &r.Treatment, s.ruleWords()
	return section("", append([]key{
		section("match",
			value("prefab", &m.Prefab, pattern).shownIf(m.Prefab != ""),
			value("ids", &m.IDs, idRange).shownIf(m.IDs != nil),
			value("class", &m.Class, oneOf(words.Classes...)).shownIf(m.Class != ""),
			value("kind", &m.Kind, oneOf(words.Kinds...)).shownIf(m.Kind != ""),
		).required("write match: {} for a rule that applies to every object"),
		value("format", &t.Format, oneOf(append([]string{world.FormatAuto, world.FormatKeep}, words.Formats...)...)),
		value("priority", &t.Priority, priority),
		value("interval", &t.Interval, whole[uint32]("ticks", 0, 3600)),
		value("dormant", &t.Dormant, boolean),
		value("distance_filtered", &t.DistanceFiltered, boolean),
		value("owned", &t.Owned, boolean),
		strategyKey(t).shownIf(framed),
		value("max_gap", &t.MaxGap, maxGap).shownIf(framed),
	}, gateKeys(t, framed)...)...)
}

// ruleWords returns the words that rules may use. Without a game those of any
// game pass, so that --game none can switch a config to pass-through.
func (s *schema) ruleWords() games.Description {
	if d, ok := knownGames[s.Game.Name]; ok {
		return d
	}
	var all games.Description
	for _, name := range slices.Sorted(maps.Keys(knownGames)) {
		d := knownGames[name]
		all.Formats = append(all.Formats, d.Formats...)
		all.Classes = append(all.Classes, d.Classes...)
		all.Kinds = append(all.Kinds, d.Kinds...)
	}
	return all
}

var connectionRate = syntax[int]{"connections a second, such as 50/s", func(text string) (int, error) {
	return whole[int]("connections", 1, 100_000).parse(strings.TrimSuffix(fold(text), "/s"))
}, func(n int) any { return strconv.Itoa(n) + "/s" }}

func limitsSection(l *Limits) key {
	timeout := duration(10*time.Millisecond, 5*time.Minute)
	return section("limits",
		value("players", &l.Players, whole[int]("players", 1, maxPlayers)),
		value("players_per_address", &l.PlayersPerAddress, whole[int]("players", 1, maxPlayers)),
		value("connection_rate", &l.ConnectionRate, connectionRate),
		value("upstream_rate", &l.UpstreamRate, rate),
		value("message_bytes", &l.MessageBytes, size(1<<10, MaxMessageBytes)),
		value("early_bytes", &l.EarlyBytes, size(1<<10, 1<<30)),
		value("queue_bytes", &l.QueueBytes, size(1<<10, 1<<30)),
		value("objects", &l.Objects, whole[int]("objects", 1, 1<<24)),
		value("connect_timeout", &l.ConnectTimeout, timeout),
		value("close_timeout", &l.CloseTimeout, timeout),
		value("drain_timeout", &l.DrainTimeout, duration(0, 24*time.Hour).orZero("none", "0")),
	)
}

// withoutEffect finds the settings that were written and will do nothing.
func (s *schema) withoutEffect(root *node) []Problem {
	warnings := slices.Concat(s.unused, s.unusedWithoutFrames(root), s.unusedStages(root), unusedAdminToken(root))
	paced := slices.ContainsFunc(s.Listen, func(l Listener) bool { return l.pacing() != shaping.PacingEven })
	for _, name := range []string{"quantized_body", "compressed_frames"} {
		if n := root.get("game").get(name); n != nil && s.Game.Name != "tessera" {
			warnings = append(warnings, n.problem("has no effect unless game.name is tessera"))
		}
	}
	for _, holder := range append([]*node{root}, root.get("listen").elements()...) {
		written := holder.get("policy")
		switch {
		case written == nil || s.Game.Name != NoGame:
		case !paced:
			warnings = append(warnings, written.problem("has no effect while game.name is none"))
		case slices.ContainsFunc(written.children, func(n *node) bool { return !setsPacing(n.name) }):
			warnings = append(warnings, written.problem("has no effect while game.name is none, except that preset and send_rate set the pacing"))
		}
		rules := written.get("rules").elements()
		for _, rule := range rules {
			if n := rule.get("properties"); n != nil && rule.get("max_properties") == nil {
				warnings = append(warnings, n.problem("has no effect without max_properties"))
			}
		}
		catchAll := slices.IndexFunc(rules, func(r *node) bool { return len(r.get("match").children) == 0 })
		if catchAll >= 0 && catchAll+1 < len(rules) {
			warnings = append(warnings, rules[catchAll+1].problem("is never reached: the rule before it matches every object"))
		}
	}
	return warnings
}
