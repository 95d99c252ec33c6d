package drafting

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"snaprelay/games/draft"
	calls "snaprelay/games/internal/godot/drafting"
	"snaprelay/games/internal/godot/variant"
)

const indent = "    "

var modeNames = [modes]string{"always", "on change"}

func compareIdentities(a, b identity) int {
	return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.scene, b.scene), cmp.Compare(a.index, b.index))
}

func (s *synchronizers) motions() (motions []*calls.Motion) {
	for _, k := range s.kinds {
		motions = append(motions, k.motion)
	}
	return motions
}

func (s *synchronizers) draft(sheet *draft.Sheet) {
	if len(s.kinds) == 0 {
		return
	}
	if s.ownNode != "" {
		sheet.Line("  own_node: %s # each player is told of a node with its peer id in the name", draft.Quote(s.ownNode))
	}
	// The first match wins, so the narrowest go first.
	kinds := slices.Clone(s.kinds)
	slices.SortStableFunc(kinds, func(a, b *kind) int {
		return cmp.Compare(len(strings.ReplaceAll(b.path(), "*", "")), len(strings.ReplaceAll(a.path(), "*", "")))
	})
	sheet.Section("  ", "poses: # indexes count from 0 among the properties that are replicated in the same way", func() {
		for i, k := range kinds {
			k.draft(sheet, slices.ContainsFunc(kinds[i+1:], func(later *kind) bool { return later.hasMotion() && later.matches(k.example) }))
		}
	})
	if slices.ContainsFunc(kinds, (*kind).movesOnChange) {
		sheet.OptIn("  ", "unreliable_deltas: true", `For stock clients on lossy links: "on change" motion goes unreliably until it stops. Frames do not need it.`,
			"Risk: a script may see such a value late, or out of order with a call.")
	}
}

func (k *kind) movesOnChange() bool {
	return slices.ContainsFunc(k.motion.Parts, func(p calls.Part) bool { return k.places[p.Values[0]].mode == onChange })
}

func (k *kind) hasMotion() bool { return len(k.motion.Parts) > 0 }

func (k *kind) path() string {
	if k.scene == nowhere || k.scene == customScene {
		return k.family.Pattern()
	}
	return k.family.Pattern() + "/*"
}

func (k *kind) matches(who identity) bool {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(k.path()), `\*`, ".*") + "$"
	matched, _ := regexp.MatchString(pattern, strings.TrimSuffix(who.path+"/"+who.name, "/"))
	return matched && (k.scene == nowhere || k.scene == who.scene && k.index == who.index)
}

// draft writes an entry. One without motion is needed only to keep a later entry from matching.
func (k *kind) draft(s *draft.Sheet, shields bool) {
	keys := []string{"path: " + draft.Quote(k.path())}
	if k.scene != nowhere {
		keys = append(keys, fmt.Sprint("scene: ", k.scene), fmt.Sprint("synchronizer: ", k.index))
	}
	sender := "The server"
	if k.fromPlayer {
		sender = "A player"
	}
	if !k.hasMotion() {
		s.Line("%s# %s sends %s for %s. Nothing in it moves like a position.", indent, sender, k.types(), strings.Join(keys, ", "))
		if shields {
			s.Guess(indent, calls.Flow(keys...), "- "+calls.Flow(keys...))
		}
		return
	}
	s.Line("%s# %s sends %s.", indent, sender, k.types())
	var roles [modes][]string
	for _, p := range k.motion.Parts {
		role, indexes := strings.Replace(p.Role, "transform", "position", 1), make([]string, len(p.Values))
		for i, at := range p.Values {
			indexes[i] = strconv.Itoa(k.places[at].index)
		}
		where, mode := strings.Join(indexes, ", "), k.places[p.Values[0]].mode
		if len(indexes) > 1 {
			where = "[" + where + "]"
		}
		roles[mode] = append(roles[mode], role+": "+where)
		s.Line("%s# %s: %s.", indent, role, p.Why)
	}
	if keys = append(keys, roles[always]...); len(roles[onChange]) > 0 {
		keys = append(keys, "on_change: "+calls.Flow(roles[onChange]...))
	}
	s.Guess(indent, calls.Flow(keys...), "- "+calls.Flow(keys...))
}

// types lists the properties that were seen.
func (k *kind) types() string {
	var lists []string
	for mode, g := range k.groups {
		var names []string
		for _, index := range slices.Sorted(maps.Keys(g.types)) {
			names = append(names, fmt.Sprintf("%d: %s", index, variant.Godot4.Name(g.types[index])))
		}
		if len(names) > 0 {
			lists = append(lists, "("+strings.Join(names, ", ")+") "+modeNames[mode])
		}
	}
	return cmp.Or(strings.Join(lists, " and "), "nothing that can be read")
}
