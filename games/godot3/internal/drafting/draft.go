package drafting

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"snaprelay/games/draft"
	wire "snaprelay/games/godot3/internal/godot3wire"
)

func (r *reader) Draft(s *draft.Sheet) {
	states := slices.DeleteFunc(slices.Clone(r.methods), func(m *method) bool { return m.state == nil })
	if len(states) == 0 {
		s.Line("  # No unreliable call or property is repeated as state would be, so everything will pass through.")
		return
	}
	// Ids of different nodes may overlap, so each pattern of nodes has a group of its own.
	group := func(rule *stateRule) string {
		if all(states, func(m *method) bool { return m.state.node == rule.node }) {
			return ""
		}
		return "group: " + draft.Quote(rule.node)
	}
	s.Line("  state: # only the newest of these matters; all else passes untouched")
	for _, m := range states {
		m.draftState(s, group(m.state))
	}

	var spawns, despawns []string
	for _, m := range r.methods {
		if m.unreliable || m.command != wire.Call || !all(m.samples, func(s sample) bool { return s.node == m.samples[0].node }) {
			continue
		}
		for _, candidate := range states {
			n, found := r.lives.findNotice(m, candidate.state)
			if !found || candidate.state.doubt != "" {
				continue
			}
			rule := "    - " + flow("node: "+draft.Quote(m.samples[0].node), m.signature(strings.Join(n.words, ", ")), group(candidate.state))
			if n.namesOwn {
				rule += " # own is a guess: check that it is the player's own object"
			}
			if n.removes {
				despawns = append(despawns, rule)
			} else {
				spawns = append(spawns, rule)
			}
			break
		}
	}
	draftNotices(s, "spawn", "start", spawns)
	draftNotices(s, "despawn", "stop", despawns)
}

func (m *method) draftState(s *draft.Sheet, group string) {
	r := m.state
	s.Line("    # Sent every %v, for %d object(s).", r.period.Round(time.Millisecond), r.count)
	keys := []string{"node: " + draft.Quote(r.node), m.signature(pattern(r.args, nil)), group}
	if r.doubt != "" {
		s.OptIn("    ", "- "+flow(keys...), fmt.Sprintf("This may be an event, since %s. Risk: of two that come close together, the first is dropped.", r.doubt))
		return
	}
	s.Line("    - %s", strings.Join(slices.DeleteFunc(keys, isEmpty), "\n      "))
	if r.rows != nil {
		s.OptIn("      ", "split: true",
			"Splitting sends the rows that matter most, in small messages. Without it the whole is one object, with no position.",
			"Risk: wrong for a client that removes objects which a message omits, or ignores a repeated stamp.")
	}
}

func draftNotices(s *draft.Sheet, key, verb string, rules []string) {
	if len(rules) == 0 {
		s.Line("  # No %s call was seen. If the game has one, add it, or record again while players join and leave.", key)
		return
	}
	s.Line("  %s: # reliable calls that name objects just as their states %s", key, verb)
	s.Line("%s", strings.Join(rules, "\n"))
}

// signature returns the call or set key of a rule.
func (m *method) signature(args string) string {
	if m.command == wire.Set {
		return "set: " + draft.Quote(m.name+" = "+args)
	}
	return "call: " + draft.Quote(m.name+"("+args+")")
}

// flow writes a YAML mapping on one line.
func flow(keys ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(keys, isEmpty), ", ") + "}"
}

func isEmpty(text string) bool { return text == "" }
