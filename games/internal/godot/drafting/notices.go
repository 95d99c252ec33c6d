package drafting

import (
	"math"
	"slices"
	"time"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

const (
	// State may pass the call that creates or removes its object by overtake, and be nearby away from it.
	overtake = 100 * time.Millisecond
	nearby   = slowestPeriod + overtake
)

// notice is a reliable call whose arguments name objects as they come or go.
type notice struct {
	*method
	words    []string
	of       []*table // whose ids it uses
	removes  bool
	namesOwn bool
	// agree of its ids were seen to start or stop with it.
	agree, ids int
}

type lifeTest func(at time.Duration, object life) bool

func begins(at time.Duration, object life) bool {
	return object.first > at-overtake && object.first < at+nearby
}

func ends(at time.Duration, object life) bool {
	return object.last < at+overtake && object.last > at-nearby
}

// findNotice compares the times of a reliable call with the lives of the objects that its arguments could name.
func findNotice(m *method, tables []*table, peers map[string]bool) (n notice, found bool) {
	// Spawns that follow each other closely can pass for the state of one object.
	hasObjects := m.isState() && (m.subjects[0].isRow || m.args.id != nil || m.idAt >= 0)
	if hasObjects || m.command != rpc.Call || !all(m.samples, func(c call) bool { return c.reliable }) {
		return n, false
	}
	n = notice{method: m, words: slices.Repeat([]string{"_"}, m.count)}
	named := false
	for arg, v := range m.samples[0].args.All() {
		of, agree, ids := m.agreement(arg, tables, begins)
		starts := of != nil
		if !starts && !n.namesOwn {
			of, agree, ids = m.agreement(arg, tables, ends)
		}
		if of == nil {
			continue
		}
		word, many := of[0].idWord(peers), isContainer(v.Type())
		switch {
		case !many && starts && word == "id" && m.greets(of[0]):
			if n.namesOwn || !m.differs(arg) {
				continue
			}
			n.words[arg], n.namesOwn = "own", true
		case named, !many && starts && m.isConstantAtStart(arg, of[0]):
			continue
		default:
			n.words[arg], named, n.removes, n.agree, n.ids = listing(m.samples, arg, word), true, !starts, agree, ids
		}
		if n.of = append(n.of, of...); n.removes {
			break
		}
	}
	return n, named || n.namesOwn
}

// agreement returns the tables whose objects an argument names at the right times: one if that is enough, and nil if all are not.
func (m *method) agreement(arg int, tables []*table, test lifeTest) (of []*table, agree, ids int) {
	byTable := make([]int, len(tables))
	for _, s := range m.samples {
		if !slices.ContainsFunc(tables, func(t *table) bool { return s.at <= t.lives[lifeKey{player: s.player}].last-2*overtake }) {
			continue // too near the end to tell
		}
		for _, id := range idsIn(valuesOf(s.args, 0)[arg]) {
			agreed := false
			for i, t := range tables {
				if object, ok := t.lives[lifeKey{s.player, id}]; ok && id != "" && test(s.at, object) {
					byTable[i], agreed = byTable[i]+1, true
				}
			}
			if ids++; agreed {
				agree++
			}
		}
	}
	if !mostly(agree, ids) {
		return nil, agree, ids
	}
	for i, t := range tables {
		if byTable[i] == agree {
			return []*table{t}, agree, ids
		} else if byTable[i] > 0 {
			of = append(of, t)
		}
	}
	return of, agree, ids
}

// greets reports whether every player with state got a call exactly once, as that state began.
func (m *method) greets(t *table) bool {
	greeted := map[uint32]bool{}
	for _, s := range m.samples {
		group, playing := t.lives[lifeKey{player: s.player}]
		if greeted[s.player] || playing && s.at > group.first+overtake {
			return false
		}
		greeted[s.player] = true
	}
	for key := range t.lives {
		if !greeted[key.player] {
			return false
		}
	}
	return true
}

// isConstantAtStart reports whether an argument has one value, and comes only while all objects begin. Any small number would agree.
func (m *method) isConstantAtStart(arg int, t *table) bool {
	first := valuesOf(m.samples[0].args, 0)[arg].id()
	return len(t.lives) > crowd && all(m.samples, func(s call) bool {
		return valuesOf(s.args, 0)[arg].id() == first && s.at < t.lives[lifeKey{player: s.player}].first+overtake
	})
}

// announces reports whether some notices name nearly all the objects of a table, as far as their samples go.
func announces(notices []notice, t *table) bool {
	named, until := map[lifeKey]bool{}, time.Duration(math.MaxInt64)
	for _, n := range notices {
		if n.early < n.calls {
			until = min(until, n.samples[n.early-1].at)
		}
		for _, s := range n.samples {
			for arg, v := range valuesOf(s.args, 0) {
				for _, id := range idsIn(v) {
					if n.words[arg] != "_" {
						named[lifeKey{s.player, id}] = true
					}
				}
			}
		}
	}
	var agree, objects int
	for key, object := range t.lives {
		if key.id != "" && object.first < until {
			if objects++; named[key] {
				agree++
			}
		}
	}
	return objects == 0 || mostly(agree, objects)
}

// differs reports whether no two samples have the same id in an argument.
func (m *method) differs(arg int) bool {
	seen := map[string]bool{}
	for _, s := range m.samples {
		seen[valuesOf(s.args, 0)[arg].id()] = true
	}
	return len(seen) == len(m.samples)
}

// idsIn returns a value as ids: one, a Dictionary's keys, or a list's elements or what each of those starts with.
func idsIn(v value) (ids []string) {
	switch {
	case v.kind() == variant.Dictionary:
		for key := range v.entries() {
			ids = append(ids, key.id())
		}
	case isList(v.kind()):
		for _, item := range v.items() {
			if item.kind() == variant.Array && item.of.Len() > 0 {
				item = item.items()[0]
			}
			ids = append(ids, item.id())
		}
	case v.kind() == variant.Real:
		return []string{""} // a whole number of seconds or metres is no id
	default:
		return []string{v.id()}
	}
	return ids
}

// listing returns the pattern for what idsIn finds in an argument.
func listing(samples []call, arg int, word string) string {
	for _, s := range samples {
		switch v := valuesOf(s.args, 0)[arg]; {
		case v.kind() == variant.Dictionary:
			return "{" + word + ": _, ...}"
		case !isList(v.kind()):
			return word
		case v.of.Len() > 0 && v.items()[0].kind() == variant.Array:
			return "[[" + word + "], ...]"
		}
	}
	return "[" + word + ", ...]"
}
