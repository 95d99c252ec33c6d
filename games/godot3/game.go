package godot3

import (
	"cmp"
	"fmt"
	"slices"

	"snaprelay/games"
	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/games/internal/records"
	"snaprelay/games/internal/turn"
	"snaprelay/world"
)

// MaxRules is the most rules that each list of the settings may have.
const MaxRules = 256

// gravity is the engine's default in 3D, in metres a second squared.
const gravity = 9.8

// RuleError is a mistake in one rule of the settings.
type RuleError struct {
	List  string // state, spawn or despawn
	Index int
	Err   error
}

func (e *RuleError) Error() string { return fmt.Sprintf("%s[%d]: %v", e.List, e.Index, e.Err) }
func (e *RuleError) Unwrap() error { return e.Err }

type game struct {
	settings Settings
	state    []*rule
	byName   map[string][]*rule
	groups   []string
	// announced has the kinds of object for which there is a spawn call, with a zero id.
	announced map[entityKey]bool
}

// New returns the game that some settings describe.
func New(s Settings) (games.Game, error) {
	s.UnitsPerMetre = cmp.Or(s.UnitsPerMetre, 1)
	if !(s.UnitsPerMetre >= 1e-3 && s.UnitsPerMetre <= 1e6) {
		return nil, fmt.Errorf("units_per_metre is %v, and must be between 0.001 and 1000000", s.UnitsPerMetre)
	}
	if s.LongestSilence < 0 {
		return nil, fmt.Errorf("longest_silence is %v, and cannot be negative", s.LongestSilence)
	}
	g := &game{settings: s, byName: map[string][]*rule{}, announced: map[entityKey]bool{}}
	for p, list := range [][]Rule{forState: s.State, forSpawn: s.Spawn, forDespawn: s.Despawn} {
		name := [...]string{"state", "spawn", "despawn"}[p]
		if len(list) > MaxRules {
			return nil, fmt.Errorf("%s has %d rules; the limit is %d", name, len(list), MaxRules)
		}
		for i, written := range list {
			r, err := compile(written, purpose(p), i)
			if err != nil {
				return nil, &RuleError{name, i, err}
			}
			g.add(r)
		}
	}
	return g, nil
}

func (g *game) add(r *rule) {
	g.byName[r.name] = append(g.byName[r.name], r)
	if !slices.Contains(g.groups, r.group) {
		g.groups = append(g.groups, r.group)
	}
	if r.purpose == forState {
		g.state = append(g.state, r)
	}
	if r.purpose == forSpawn && (r.rows != nil || r.node.word != wordAny || count(r.args, wordID, wordPeer) > 0) {
		g.announced[r.entity(ident{})] = true
	}
}

// find returns the first rule for a message to a node, and the part of the path that is an id.
func (g *game) find(m *wire.Message, path string) (*rule, string) {
	for _, r := range g.byName[string(m.Name)] {
		if id, ok := r.node.match(path); ok && r.command == m.Command {
			return r, id
		}
	}
	return nil, ""
}

func (g *game) Describe() games.Description {
	units := g.settings.UnitsPerMetre
	return games.Description{
		UnitsPerMetre: units, Up: turn.Y, Forward: world.Vec3{0, 0, -1}, Gravity: gravity * units, TickRate: records.ClockRate,
		LongestSilence: g.settings.LongestSilence, RepeatsRest: true,
	}
}

func (g *game) Join(table *world.Table, _ world.Deviation) games.Session {
	return &session{
		Packer: records.NewPacker(table, &format{rules: g.state}),
		roster: newRoster(g, table),
	}
}

func (g *game) Rebuilder() games.Rebuilder {
	f := &format{rules: g.state}
	return &records.Rebuilder{Format: f, Restore: f.restore, Valid: f.valid}
}
