// Package godot4 reads the high-level multiplayer of Godot 4, and shapes the
// state that its MultiplayerSynchronizer nodes send, and the calls that the settings name.
package godot4

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/godot/calls"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// The kinds that rules can match.
const (
	kindServer  = "server"
	kindRelayed = "relayed"
)

// Describe returns the description of a game with default settings.
func Describe() games.Description {
	return games.Description{
		UnitsPerMetre: 1,
		Up:            world.Vec3{0, 1, 0},
		Forward:       world.Vec3{0, 0, -1},
		Gravity:       9.8,
		TickRate:      records.ClockRate,
		// A synchronizer that misses half the range of the SYNC counter takes fresh records for stale ones.
		LongestSilence: time.Minute,
		RepeatsRest:    true,
		// The host's repeats are all that holds a body in place against the client's own physics.
		RestInterval: 250 * time.Millisecond,
		Kinds:        []string{kindServer, kindRelayed},
	}
}

type game struct {
	Settings
	watches bool        // some entry names "on change" properties
	entries []poseEntry // one for each of Poses
	book    *calls.Book
}

// poseEntry is a Pose, made ready for use.
type poseEntry struct {
	Pose
	index int
	path  *regexp.Regexp
	slots [modes][]slot
}

var wildcards = strings.NewReplacer(`\*`, `.*`, `\?`, `.`)

// New returns a game.
func New(s Settings) (games.Game, error) {
	g := &game{Settings: s}
	if g.UnitsPerMetre = cmp.Or(s.UnitsPerMetre, 1); !(g.UnitsPerMetre >= 0.001 && g.UnitsPerMetre <= 1e6) {
		return nil, fmt.Errorf("%v units a metre is outside 0.001 to 1000000", s.UnitsPerMetre)
	}
	if len(s.Poses) > MaxPoses {
		return nil, fmt.Errorf("there are %d poses; the limit is %d", len(s.Poses), MaxPoses)
	}
	for i, p := range s.Poses {
		if err := p.Check(); err != nil {
			return nil, fmt.Errorf("pose %d: %w", i+1, err)
		}
		path, err := regexp.Compile(`(?s)^` + wildcards.Replace(regexp.QuoteMeta(cmp.Or(p.Path, "*"))) + `$`)
		if err != nil {
			return nil, fmt.Errorf("pose %d: %w", i+1, err)
		}
		motion := p.always()
		g.watches = g.watches || !p.OnChange.isEmpty()
		g.entries = append(g.entries, poseEntry{p, i, path, [modes][]slot{always: slotsOf(&motion), onChange: slotsOf(p.OnChange)}})
	}
	if s.LongestSilence < 0 {
		return nil, fmt.Errorf("longest_silence is %v, and cannot be negative", s.LongestSilence)
	}
	var err error
	g.book, err = calls.Compile(calls.Settings{Dialect: variant.Godot4, State: s.State, Spawn: s.Spawn, Despawn: s.Despawn, OwnNode: s.OwnNode})
	if err = cmp.Or(err, calls.CheckDimensions(s.Dimensions)); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *game) Describe() games.Description {
	d := Describe()
	d.UnitsPerMetre, d.Gravity = g.UnitsPerMetre, d.Gravity*g.UnitsPerMetre
	d.LongestSilence = min(d.LongestSilence, cmp.Or(g.LongestSilence, d.LongestSilence))
	return calls.Orient(d, g.Dimensions)
}

func (g *game) Rebuilder() games.Rebuilder {
	f := new(format)
	return &rebuilder{format: f, Rebuilder: records.Rebuilder{
		Format:  f,
		Restore: func(dst []byte, _ world.Key, state *world.State) []byte { return restore(dst, state) },
		Valid:   func(state *world.State) bool { return len(state.Record) > addressBytes },
	}}
}

// nowhere is an index that nothing has, such as the scene of a synchronizer that was not spawned.
const nowhere = -1

// placeOf returns where a synchronizer keeps its pose.
func (g *game) placeOf(path string, scene, synchronizer int) place {
	for i := range g.entries {
		p := &g.entries[i]
		if indexOr(p.Scene, scene) == scene && indexOr(p.Synchronizer, synchronizer) == synchronizer && p.path.MatchString(path) {
			found := place{entry: p, position: indexOr(p.Position, nowhere), rotation: indexOr(p.Rotation, nowhere)}
			if p.matchesAll() {
				found.guess = guessFor(synchronizer)
			}
			return found
		}
	}
	return unplaced
}

func indexOr(index *int, absent int) int {
	if index == nil {
		return absent
	}
	return *index
}
