// Package godot4 reads the high-level multiplayer of Godot 4, and shapes the
// state that its MultiplayerSynchronizer nodes send.
package godot4

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// MaxPoses is the most entries that Settings.Poses may have.
const MaxPoses = 256

// Settings is a game's own part of the config. The zero value suits every game.
type Settings struct {
	// UnitsPerMetre is 1 unless set.
	UnitsPerMetre float32 `json:"units_per_metre,omitempty"`
	// OwnNode is the name of the player's own node, in which {id} stands for the peer id.
	OwnNode string `json:"own_node,omitempty"`
	// Poses is searched for each synchronizer, and the first match wins.
	Poses []Pose `json:"poses,omitempty"`
}

// Pose says where some synchronizers keep their position and rotation.
type Pose struct {
	// Path is a pattern with * and ?. A spawned synchronizer goes by its
	// spawner's path, a slash and its node's name; any other by its own path.
	Path string `json:"path,omitempty"`
	// Scene is an index in the spawner's list, or 255 for a custom spawn.
	Scene *int `json:"scene,omitempty"`
	// Synchronizer is an index among those that were spawned with one node.
	Synchronizer *int `json:"synchronizer,omitempty"`

	// Position and Rotation are indexes among the properties that are replicated
	// "always". Without a Position, the synchronizer has no pose.
	Position *int `json:"position,omitempty"`
	Rotation *int `json:"rotation,omitempty"`
}

// Check reports what makes an entry unusable.
func (p Pose) Check() error {
	for _, index := range []*int{p.Scene, p.Synchronizer, p.Position, p.Rotation} {
		if index != nil && (*index < 0 || *index > 255) {
			return fmt.Errorf("the index %d is outside 0 to 255", *index)
		}
	}
	switch {
	case len(p.Path) > longestPath:
		return fmt.Errorf("the path is longer than %d bytes", longestPath)
	case p.Rotation != nil && p.Position == nil:
		return errors.New("a rotation needs a position")
	case p.Rotation != nil && *p.Rotation == *p.Position:
		return errors.New("position and rotation are the same property; for a transform, give the position alone")
	}
	return nil
}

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
	paths []*regexp.Regexp // one for each of Poses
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
		g.paths = append(g.paths, path)
	}
	return g, nil
}

func (g *game) Describe() games.Description {
	d := Describe()
	d.UnitsPerMetre, d.Gravity = g.UnitsPerMetre, d.Gravity*g.UnitsPerMetre
	return d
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
	for i, p := range g.Poses {
		if indexOr(p.Scene, scene) == scene && indexOr(p.Synchronizer, synchronizer) == synchronizer && g.paths[i].MatchString(path) {
			found := place{position: indexOr(p.Position, nowhere), rotation: indexOr(p.Rotation, nowhere)}
			if p.Position != nil && p.matchesAll() {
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
