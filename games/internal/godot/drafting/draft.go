package drafting

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"snaprelay/games/draft"
	"snaprelay/games/internal/godot/rpc"
)

const (
	indent = "    "
	// maxRules is the most that one list of a config takes.
	maxRules = 256
)

// plan is the rules for one recording.
type plan struct {
	peers   map[string]bool
	units   float64
	states  []*method
	notices []notice
	// groups is shared by the tables whose ids are one series. It is empty if all are.
	groups map[*table]string
}

// Motions returns what was found in the calls that are taken for state.
func (c *Calls) Motions() (motions []*Motion) {
	for _, m := range c.methods {
		if m.doubt == "" {
			motions = append(motions, m.motions...)
		}
	}
	return motions
}

// Draft writes the lists of rules, and reports whether there are any.
func (c *Calls) Draft(s *draft.Sheet) bool {
	p := c.plan()
	if len(p.states) == 0 {
		return false
	}
	s.Section("  ", "state: # only the newest of these matters; all else passes untouched", func() {
		for _, m := range p.states {
			p.draftState(s, m)
		}
	})
	p.draftNotices(s, "spawn", "start", false)
	p.draftNotices(s, "despawn", "stop", true)
	return true
}

func (c *Calls) plan() plan {
	p := plan{peers: c.peers, units: cmp.Or(c.units, 1), groups: map[*table]string{}}
	var named []*table
	for _, m := range c.methods {
		if !m.isState() || len(p.states) == maxRules {
			continue
		}
		p.states = append(p.states, m)
		for _, t := range m.subjects {
			if t.id != nil || !t.isRow && m.idAt >= 0 {
				if p.groups[t] = p.newGroup(cmp.Or(t.name, m.nodes)); m.doubt == "" {
					named = append(named, t)
				}
			}
		}
		for _, other := range p.states {
			if !m.subjects[0].isRow && m.sharesObjects(other) && (m.idAt >= 0 || !m.hasPosition() || !other.hasPosition()) {
				p.join(other.args, m.args)
			}
		}
	}
	for _, m := range c.methods {
		if n, found := findNotice(m, named, c.peers); found && len(p.notices) < maxRules {
			p.notices, p.states = append(p.notices, n), slices.DeleteFunc(p.states, func(state *method) bool { return state == m })
			for _, t := range n.of {
				p.join(n.of[0], t)
			}
		}
	}
	p.dropPartialSpawns(named)
	names := map[string]bool{}
	for _, name := range p.groups {
		names[name] = true
	}
	if len(names) == 1 {
		clear(p.groups)
	}
	return p
}

// dropPartialSpawns leaves a group without spawn rules unless they cover it, since a state waits for its spawn.
func (p *plan) dropPartialSpawns(tables []*table) {
	for _, t := range tables {
		isSpawn := func(n notice) bool { return !n.removes && p.groups[n.of[0]] == p.groups[t] }
		if !announces(slices.DeleteFunc(slices.Clone(p.notices), func(n notice) bool { return !isSpawn(n) }), t) {
			p.notices = slices.DeleteFunc(p.notices, func(n notice) bool { return isSpawn(n) && !n.namesOwn })
		}
	}
}

var lastWord = regexp.MustCompile(`([A-Za-z]{1,30})[^A-Za-z]*$`)

// newGroup makes a name from a key or a path. Its number keeps it apart from the others, and from YAML's words.
func (p *plan) newGroup(from string) string {
	word := "group"
	if match := lastWord.FindStringSubmatch(from); match != nil {
		word = strings.ToLower(match[1])
	}
	return fmt.Sprint(word, len(p.groups)+1)
}

func (m *method) hasPosition() bool {
	return slices.ContainsFunc(m.motions, func(motion *Motion) bool { return motion.has("position") || motion.has("transform") })
}

func (p *plan) join(a, b *table) {
	into, from := p.groups[a], p.groups[b]
	for t, name := range p.groups {
		if name == from && into != "" {
			p.groups[t] = into
		}
	}
}

func (p *plan) draftState(s *draft.Sheet, m *method) {
	node, group, objects := m.nodes, p.groups[m.subjects[0]], 0
	for _, t := range m.subjects {
		objects += t.objects()
		switch word := t.idWord(p.peers); {
		case t.id == nil && !t.isRow && m.idAt >= 0:
			node = m.family.pattern(m.idAt, word)
		case t.id != nil && p.groups[t] != group:
			t.id.word = word + "/" + p.groups[t]
		case t.id != nil:
			t.id.word = word
		}
	}
	how := ""
	if mostly(m.reliable, m.calls) {
		how = " reliably"
	}
	if m.layout() == nil {
		how += fmt.Sprintf(" every %v, for %d object(s)", m.period.Round(time.Millisecond), objects)
	} else {
		how += fmt.Sprintf(" every %v", m.period.Round(time.Millisecond))
	}
	s.Line("%s# Sent%s.", indent, how)
	for _, why := range m.why {
		s.Line("%s# %s", indent, why)
	}
	keys := m.keys(node, pattern(m.args.items), group)
	if m.doubt != "" && m.layout() != nil {
		s.Line("%s# No rule is drafted for %s, since %s.", indent, Flow(keys...), m.doubt)
		return
	}
	if m.doubt != "" {
		s.OptIn(indent, "- "+Flow(keys...), fmt.Sprintf("This may be an event, since %s. Risk: of two that come close together, the first is dropped.", m.doubt))
		return
	}
	lines := []string{"- " + keys[0]}
	for _, key := range keys[1:] {
		lines = append(lines, "  "+key)
	}
	if f := m.layout(); f != nil {
		lines = append(lines, layoutLines(f, p.units)...)
	}
	if m.splitsItself() {
		lines = append(lines, "  split: true # the host itself splits each snapshot into several calls")
	}
	if s.Guess(indent, Flow(keys...), lines...) && !m.splitsItself() && all(m.subjects, func(t *table) bool { return t.isRow && t.id != nil }) {
		s.OptIn(indent+"  ", "split: true",
			"For stock clients on slow links: send the rows that matter most, in small calls. Frames do not need it.",
			"Risk: wrong for a client that removes objects which a call omits, or ignores a repeated stamp.")
	}
}

func (p *plan) draftNotices(s *draft.Sheet, key, verb string, removes bool) {
	notices := slices.DeleteFunc(slices.Clone(p.notices), func(n notice) bool { return n.removes != removes })
	if len(notices) == 0 {
		s.Line("  # No %s call was found. If the game has one, add it, or record again while players join and leave.", key)
		return
	}
	s.Section("  ", fmt.Sprintf("%s: # reliable calls that name objects just as their states %s", key, verb), func() {
		for _, n := range notices {
			rule := Flow(n.keys(n.nodes, strings.Join(n.words, ", "), p.groups[n.of[0]])...)
			var why []string
			if n.ids > 0 {
				why = append(why, fmt.Sprintf("%d of %d did", n.agree, n.ids))
			}
			if n.namesOwn {
				why = append(why, "own is a guess: check that it is the player's own object")
			}
			s.Guess(indent, rule, "- "+rule+" # "+strings.Join(why, "; "))
		}
	})
}

// keys returns those of a rule.
func (m *method) keys(node, args, group string) []string {
	keys := []string{"node: " + draft.Quote(node), "call: " + draft.Quote(m.name+"("+args+")")}
	if m.command == rpc.Set {
		keys[1] = "set: " + draft.Quote(m.name+" = "+cmp.Or(args, "_"))
	}
	if group != "" {
		keys = append(keys, "group: "+group)
	}
	return keys
}

// Flow writes a YAML mapping on one line.
func Flow(keys ...string) string { return "{" + strings.Join(keys, ", ") + "}" }
