package conf

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"snaprelay/conf/keys"

	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

const (
	formatVersion = 1
	maxListeners  = 16
	maxRules      = 1000
	maxPlayers    = 4000 // ENet has 4095 peers, and a few are kept for turning players away
)

// schema lists every key once, for reading and for printing.
type schema struct {
	*Config
	doc     keys.Document
	version int
	unused  []keys.Problem // keys of another game or transport
	// What a listener has unless it says otherwise.
	shaping shaping.Settings
	policy  policy.Settings
}

func newSchema(dir string) *schema {
	return &schema{
		doc: keys.Document{Dir: dir},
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

func (s *schema) root() keys.Key {
	s.version = formatVersion
	return keys.Section("",
		keys.Value("version", &s.version, version),
		s.gameSection(),
		keys.Section("upstream", append(s.upstreamKeys(&s.Upstream), s.separateAddressesKey(), keys.Value("real_ping", &s.LocalPing, negated))...).
			Required("give the game host as upstream.address, or with --upstream HOST:PORT"),
		// These two are printed within each listener, where they take effect.
		shapingSection(&s.shaping, s.policy.Preset).ShownIf(false),
		s.policySection(&s.policy, true).ShownIf(false),
		s.listenList(),
		s.forwardList(),
		limitsSection(&s.Limits),
		s.adminSection(),
		keys.Section("log", keys.Value("level", &s.Log.Level, keys.OneOf("debug", "info", "warn", "error"))),
	)
}

func (s *schema) listenList() keys.Key {
	const advice = "give the players' port as a listener's address, or with --listen HOST:PORT"
	fresh := func() Listener {
		return Listener{Endpoint: DefaultEndpoint(), Output: Native, Shaping: s.shaping, Policy: s.policy}
	}
	k := keys.List("listen", &s.Listen, maxListeners, fresh, func(l *Listener) keys.Key {
		return keys.Section("", append(append(s.listenerKeys(&l.Endpoint), s.outputKeys(l)...),
			shapingSection(&l.Shaping, l.Policy.Preset),
			s.listenerPolicy(l),
		)...)
	})
	readList := k.Read
	k.Read = func(n *keys.Node) {
		if !n.IsValue() && len(n.Elements()) == 0 {
			n.Fail("is empty; %s", advice)
		}
		readList(n)
	}
	return k.Required(advice)
}

// listenerPolicy prints, without a game, only the keys that reach the pacing.
func (s *schema) listenerPolicy(l *Listener) keys.Key {
	k := s.policySection(&l.Policy, l.Output == Frames)
	if s.Game.Name == NoGame {
		paces := slices.DeleteFunc(slices.Clone(k.Inner), func(inner keys.Key) bool { return !setsPacing(inner.Name) })
		k.Show = keys.Section("", paces...).ShownIf(l.pacing() != shaping.PacingEven).Show
	}
	return k
}

func setsPacing(policyKey string) bool { return policyKey == "preset" || policyKey == "send_rate" }

// policySection prints the keys of frames only if framed.
func (s *schema) policySection(p *policy.Settings, framed bool) keys.Key {
	freshRule := func() policy.Rule { return policy.Rule{Treatment: world.DefaultTreatment()} }
	return keys.Section("policy", slices.Concat([]keys.Key{
		keys.Value("preset", &p.Preset, keys.OneOf(policy.Presets()...)),
		keys.Value("radius", &p.Radius, keys.Distance(0.001, 1e6).OrZero("none")),
		keys.Either(keys.Section("tolerance",
			keys.Value("position", &p.Tolerance.Position, positionTolerance),
			keys.Value("rotation", &p.Tolerance.Rotation, keys.Angle),
		), keys.Value("tolerance", &p.Tolerance, exact)),
		keys.Value("inactivity_threshold", &p.Inactivity, inactivity).ShownIf(framed),
	}, stageKeys(p), []keys.Key{
		keys.List("rules", &p.Rules, maxRules, freshRule, func(r *policy.Rule) keys.Key { return s.ruleSection(r, framed) }),
	})...)
}

// negated reads a key that is true by default into a field whose zero value is that default.
var negated = keys.Syntax[bool]{Expected: keys.Boolean.Expected, Parse: func(text string) (bool, error) {
	on, err := keys.Boolean.Parse(text)
	return !on, err
}, Format: func(off bool) any { return keys.Boolean.Format(!off) }}

var connectionRate = keys.Syntax[int]{Expected: "connections a second, such as 50/s", Parse: func(text string) (int, error) {
	return keys.Whole[int]("connections", 1, 100_000).Parse(strings.TrimSuffix(keys.Fold(text), "/s"))
}, Format: func(n int) any { return strconv.Itoa(n) + "/s" }}

func limitsSection(l *Limits) keys.Key {
	timeout := keys.Duration(10*time.Millisecond, 5*time.Minute)
	return keys.Section("limits",
		keys.Value("players", &l.Players, keys.Whole[int]("players", 1, maxPlayers)),
		keys.Value("players_per_address", &l.PlayersPerAddress, keys.Whole[int]("players", 1, maxPlayers)),
		keys.Value("connection_rate", &l.ConnectionRate, connectionRate),
		keys.Value("upstream_rate", &l.UpstreamRate, rate),
		keys.Value("message_bytes", &l.MessageBytes, keys.Size(1<<10, MaxMessageBytes)),
		keys.Value("early_bytes", &l.EarlyBytes, keys.Size(1<<10, 1<<30)),
		keys.Value("queue_bytes", &l.QueueBytes, keys.Size(1<<10, 1<<30)),
		keys.Value("total_queue_bytes", &l.TotalQueueBytes, keys.Size(1<<20, 1<<40)),
		keys.Value("objects", &l.Objects, keys.Whole[int]("objects", 1, 1<<24)),
		keys.Value("connect_timeout", &l.ConnectTimeout, timeout),
		keys.Value("close_timeout", &l.CloseTimeout, timeout),
		keys.Value("drain_timeout", &l.DrainTimeout, keys.Duration(0, 24*time.Hour).OrZero("none", "0")),
	)
}

// withoutEffect finds the settings that were written and will do nothing.
func (s *schema) withoutEffect(root *keys.Node) []keys.Problem {
	warnings := slices.Concat(s.unused, s.unusedQueries(root), s.unusedWithoutFrames(root), s.unusedStages(root), unusedAdminToken(root))
	paced := slices.ContainsFunc(s.Listen, func(l Listener) bool { return l.pacing() != shaping.PacingEven })
	for _, holder := range append([]*keys.Node{root}, root.Get("listen").Elements()...) {
		written := holder.Get("policy")
		switch {
		case written == nil || s.Game.Name != NoGame:
		case !paced:
			warnings = append(warnings, written.Problem("has no effect while game.name is none"))
		case slices.ContainsFunc(written.Children(), func(n *keys.Node) bool { return !setsPacing(n.Name()) }):
			warnings = append(warnings, written.Problem("has no effect while game.name is none, except that preset and send_rate set the pacing"))
		}
		rules := written.Get("rules").Elements()
		for _, rule := range rules {
			if n := rule.Get("properties"); n != nil && rule.Get("max_properties") == nil {
				warnings = append(warnings, n.Problem("has no effect without max_properties"))
			}
		}
		catchAll := slices.IndexFunc(rules, func(r *keys.Node) bool { return len(r.Get("match").Children()) == 0 })
		if catchAll >= 0 && catchAll+1 < len(rules) {
			warnings = append(warnings, rules[catchAll+1].Problem("is never reached: the rule before it matches every object"))
		}
	}
	return warnings
}

var version = keys.Syntax[int]{Expected: "the number of the config format", Parse: func(text string) (int, error) {
	if v, err := strconv.ParseFloat(text, 64); err != nil || v != formatVersion {
		return 0, fmt.Errorf("is not supported; this relay reads version %d", formatVersion)
	}
	return formatVersion, nil
}, Format: keys.AsIs[int]}
