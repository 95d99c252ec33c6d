package drafting

import (
	"slices"
	"strconv"
	"time"

	"snaprelay/games/draft"
	wire "snaprelay/games/godot3/internal/godot3wire"
)

const (
	maxLives = 1 << 17
	// State may pass the call that creates or removes its object by overtake, and be nearby away from it.
	overtake = 100 * time.Millisecond
	nearby   = slowestPeriod + overtake
)

// lives says when each player first and last had state for each object.
type lives map[lifeKey]life

// lifeKey with no id stands for all objects of a group.
type lifeKey struct {
	group  string
	player uint32
	id     string
}

type life struct{ first, last time.Duration }

func (l lives) see(group string, e draft.Event, id string) {
	for _, key := range []lifeKey{{group, e.Player, ""}, {group, e.Player, id}} {
		if known, ok := l[key]; ok {
			l[key] = life{known.first, e.At}
		} else if len(l) < maxLives {
			l[key] = life{e.At, e.At}
		}
	}
}

// notice is a reliable call whose arguments name objects as they come or go.
type notice struct {
	words    []string
	removes  bool
	namesOwn bool
}

// findNotice compares the times of a reliable call with the lives of the objects that its arguments could name.
func (l lives) findNotice(m *method, state *stateRule) (n notice, found bool) {
	agrees := func(arg int, test func(at time.Duration, object life) bool) bool {
		var ids, agree int
		for _, s := range m.samples {
			group, playing := l[lifeKey{state.node, s.player, ""}]
			if !playing || s.at > group.last-2*overtake {
				continue // too near the end to tell
			}
			for _, id := range idsAt(s.args, arg) {
				ids++
				if object, ok := l[lifeKey{state.node, s.player, id}]; ok && id != "" && test(s.at, object) {
					agree++
				}
			}
		}
		return mostly(agree, ids)
	}
	begins := func(at time.Duration, object life) bool {
		return object.first > at-overtake && object.first < at+nearby
	}
	ends := func(at time.Duration, object life) bool { return object.last < at+overtake && object.last > at-nearby }

	n.words = slices.Repeat([]string{"_"}, m.count)
	named, greets := false, l.greets(m, state)
	for arg, v := range m.samples[0].args.All() {
		word := state.idWord
		isList := v.Type() == wire.Array || v.Type() == wire.PoolIntArray
		if isList {
			word = "[" + word + ", ...]"
		}
		switch {
		case n.removes:
		case greets && !isList:
			if !n.namesOwn && state.idWord == "id" && agrees(arg, begins) && differs(m.samples, arg) {
				n.words[arg], n.namesOwn = "own", true
			}
		case named:
		case agrees(arg, begins):
			n.words[arg], named = word, true
		case !n.namesOwn && agrees(arg, ends):
			n.words[arg], named, n.removes = word, true, true
		}
	}
	return n, named || n.namesOwn
}

// greets reports whether every player with state got a call exactly once, as that state began.
func (l lives) greets(m *method, state *stateRule) bool {
	greeted := map[uint32]bool{}
	for _, s := range m.samples {
		group, playing := l[lifeKey{state.node, s.player, ""}]
		if greeted[s.player] || playing && s.at > group.first+overtake {
			return false
		}
		greeted[s.player] = true
	}
	for key := range l {
		if key.group == state.node && !greeted[key.player] {
			return false
		}
	}
	return true
}

// differs reports whether no two samples have the same id in an argument.
func differs(samples []sample, arg int) bool {
	seen := map[string]bool{}
	for _, s := range samples {
		v, _ := followList(s.args, []int{arg})
		seen[idOf(v)] = true
	}
	return len(seen) == len(samples)
}

// idsAt returns an argument as ids: one, or the elements of a list.
func idsAt(args wire.List, arg int) (ids []string) {
	switch v, _ := followList(args, []int{arg}); v.Type() {
	case wire.Array:
		eachRow(v, func(_, element wire.Variant) { ids = append(ids, idOf(element)) })
	case wire.PoolIntArray:
		for i := range v.Len() {
			ids = append(ids, strconv.Itoa(int(v.PoolInt(i))))
		}
	default:
		ids = append(ids, idOf(v))
	}
	return ids
}
