package drafting

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"

	"snaprelay/games/draft"
	"snaprelay/games/internal/evidence"
	calls "snaprelay/games/internal/godot/drafting"
	"snaprelay/games/internal/godot/variant"
)

const (
	maxKinds = 256 // as many entries as poses takes
	// maxHeld bounds the synchronizers whose last values are kept.
	maxHeld = 1 << 14
)

// synchronizers finds the motion in what MultiplayerSynchronizer nodes send.
type synchronizers struct {
	directory
	uses     map[identity]string // the types that each sends always
	families calls.Families
	kinds    []*kind
	byKey    map[kindKey]*kind
}

// kindKey is shared by the synchronizers that one entry is for.
type kindKey struct {
	family       *calls.Family
	scene, index int
}

type kind struct {
	kindKey
	example    identity
	fromPlayer bool
	groups     [modes]group

	motion *calls.Motion
	places []place // of the values that the motion was found among
}

type place struct{ mode, index int }

// group is the properties that are replicated in one way.
type group struct {
	types   map[int]variant.Type // Nil if it varies
	columns map[int]int
	width   int
	sample  *evidence.Sample
}

func (s *synchronizers) study(recording iter.Seq[draft.Event]) {
	s.uses, s.byKey = map[identity]string{}, map[kindKey]*kind{}
	for r := range s.records(recording) {
		if who := r.general(); s.uses[who] == "" && len(s.uses) < maxKnown {
			s.uses[who] = r.use()
		}
	}
	if len(s.uses) == 0 {
		return
	}
	for _, who := range slices.SortedFunc(maps.Keys(s.uses), compareIdentities) {
		s.families.Add(s.useOf(who))
	}
	for r := range s.records(recording) {
		if k := s.kindOf(r); k != nil {
			k.learnTypes(r)
		}
	}
	budget := evidence.Budget(calls.NumbersBudget)
	for _, k := range s.kinds {
		k.prepare(&budget)
	}
	held := [modes]map[address][]float64{{}, {}}
	for r := range s.records(recording) {
		if k := s.kindOf(r); k != nil {
			k.groups[r.mode].observe(r, held[r.mode])
		}
	}
	for _, k := range s.kinds {
		k.judge()
	}
}

// general leaves out the name of a node whose scene says what it is.
func (who identity) general() identity {
	if who.scene == customScene {
		who.path += "/" + who.name
	}
	who.name = ""
	return who
}

func (r *record) use() (types string) {
	for i := 0; r.mode == always && i < len(r.properties); i++ {
		types += r.properties[i].TypeName() + " "
	}
	return types
}

func (s *synchronizers) useOf(who identity) (use, path string) {
	return fmt.Sprint(who.scene, who.index, s.uses[who]), who.path
}

func (s *synchronizers) kindOf(r *record) *kind {
	key := kindKey{s.families.Of(s.useOf(r.general())), r.scene, r.index}
	if s.byKey[key] == nil && key.family != nil && len(s.kinds) < maxKinds {
		s.byKey[key] = &kind{kindKey: key, example: r.identity}
		s.kinds = append(s.kinds, s.byKey[key])
	}
	return s.byKey[key]
}

func (k *kind) learnTypes(r *record) {
	g := &k.groups[r.mode]
	if g.types == nil {
		g.types = map[int]variant.Type{}
	}
	k.fromPlayer = k.fromPlayer || r.peer != 0 || r.Kind == draft.FromPlayer
	for index, v := range r.properties {
		if known, seen := g.types[index]; !seen {
			g.types[index] = v.Type()
		} else if known != v.Type() {
			g.types[index] = variant.Nil
		}
	}
}

func (k *kind) prepare(budget *evidence.Budget) {
	for mode := range k.groups {
		g := &k.groups[mode]
		g.columns = map[int]int{}
		for _, index := range slices.Sorted(maps.Keys(g.types)) {
			if t := g.types[index]; calls.MayBeMotion(t) && g.width+t.Numbers() <= evidence.MostColumns {
				g.columns[index], g.width = g.width, g.width+t.Numbers()
				k.places = append(k.places, place{mode, index})
			}
		}
		g.sample = evidence.NewSample(g.width, budget)
	}
}

// observe shows the sample all of a synchronizer's values, of which a delta has only those that changed.
func (g *group) observe(r *record, held map[address][]float64) {
	row := held[r.address]
	if len(row) != g.width {
		if len(held) >= maxHeld {
			clear(held)
		}
		row = slices.Repeat([]float64{math.Inf(1)}, g.width) // which the tests pass over
		held[r.address] = row
	}
	changed := false
	for index, v := range r.properties {
		if column, watched := g.columns[index]; watched && v.Type() == g.types[index] {
			for i := range v.Type().Numbers() {
				row[column+i], changed = v.Number(i), true
			}
		}
	}
	if changed {
		g.sample.Add(calls.ObjectKey(r.Player, fmt.Sprint(r.Kind, r.peer, r.id)), r.At, row)
	}
}

func (k *kind) judge() {
	values := make([]calls.Watched, len(k.places))
	for i, p := range k.places {
		g := &k.groups[p.mode]
		values[i] = calls.Watched{Type: g.types[p.index], Sample: g.sample, Column: g.columns[p.index]}
	}
	k.motion = calls.FindMotion(values, calls.Vocabulary{}, nil)
}
