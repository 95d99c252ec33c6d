// Package calls reads the remote calls of Godot 3 and Godot 4. The engine does not say which of
// them are state, so rules do, by writing them as a script would. docs/games/godot.md has the language.
package calls

import (
	"fmt"
	"slices"

	"snaprelay/games"
	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

// MaxRules is the most rules that each list of the settings may have.
const MaxRules = 256

// Rule names a method or a property, and says what its values mean.
type Rule struct {
	// Node is a path from the root. In it * stands for any part of one name, and <id> or <peer> for the object's id.
	Node string `json:"node"`
	// Call is a method with its arguments, such as snapshot(stamp, [[id, transform], ...]), or in Godot 4 #3(id, position).
	Call string `json:"call,omitempty"`
	// Set, in place of Call, is a property of Godot 3 with its value, such as state = [stamp, transform].
	Set string `json:"set,omitempty"`
	// Split says that the client takes any selection of the rows, in several messages with one stamp.
	Split bool `json:"split,omitempty"`
	// Group keeps apart kinds of object whose ids overlap. Rules of one group speak of the same objects.
	Group string `json:"group,omitempty"`
	// Layout describes the rows within the argument that is written as bytes.
	Layout *fields.Layout `json:"layout,omitempty"`
}

// RuleError is a mistake in one rule of the settings.
type RuleError struct {
	List  string // state, spawn or despawn
	Index int
	Err   error
}

func (e *RuleError) Error() string { return fmt.Sprintf("%s[%d]: %v", e.List, e.Index, e.Err) }
func (e *RuleError) Unwrap() error { return e.Err }

// Settings is what a game's settings say of its calls.
type Settings struct {
	Dialect               variant.Dialect
	State, Spawn, Despawn []Rule
	// AlwaysOrdered says that a host of Godot 3 sends its unreliable messages in sequence.
	AlwaysOrdered bool
	// OwnNode is the name of the player's own node, in which {id} stands for the peer id.
	OwnNode string
}

// Book is a game's rules, compiled. It does not change, so all players share it.
type Book struct {
	settings   Settings
	all, state []*rule
	byName     map[string][]*rule
	byMethod   map[uint16][]*rule
	peerKinds  []entityKind
	// announced has the kinds of object for which there is a spawn call.
	announced map[entityKind]bool
}

// Compile checks the rules. A mistake in one is a *RuleError.
func Compile(s Settings) (*Book, error) {
	b := &Book{settings: s, byName: map[string][]*rule{}, byMethod: map[uint16][]*rule{}, announced: map[entityKind]bool{}}
	for p, list := range [][]Rule{forState: s.State, forSpawn: s.Spawn, forDespawn: s.Despawn} {
		name := [...]string{"state", "spawn", "despawn"}[p]
		if len(list) > MaxRules {
			return nil, fmt.Errorf("%s has %d rules; the limit is %d", name, len(list), MaxRules)
		}
		for i, written := range list {
			r, err := compile(s.Dialect, written, purpose(p), i)
			if err != nil {
				return nil, &RuleError{name, i, err}
			}
			b.add(r)
		}
	}
	return b, nil
}

func (b *Book) add(r *rule) {
	b.all, b.byName[r.name], b.byMethod[r.method] = append(b.all, r), append(b.byName[r.name], r), append(b.byMethod[r.method], r)
	if r.purpose == forState {
		b.state = append(b.state, r)
	}
	note := func(kind entityKind, words *tally) {
		if kind.byPeer && !slices.Contains(b.peerKinds, kind) {
			b.peerKinds = append(b.peerKinds, kind)
		}
		if r.purpose == forSpawn && words.ids() > 0 {
			b.announced[kind] = true
		}
	}
	note(r.kind, &r.words)
	for _, t := range r.tables {
		note(t.kind, &t.words)
	}
}

// IsEmpty reports whether there are no rules.
func (b *Book) IsEmpty() bool { return len(b.all) == 0 }

// FitsFrames reports whether a player's end that has only version 1 of frames can read the rules.
func (b *Book) FitsFrames() bool {
	return !slices.ContainsFunc(b.all, func(r *rule) bool { return r.extended })
}

// named returns the rules for a message's method or property, on any node.
func (b *Book) named(m *rpc.Message) []*rule {
	if m.Dialect == variant.Godot4 {
		return b.byMethod[m.Method]
	}
	return b.byName[string(m.Name)]
}

// namesNode reports whether any rule is for a node.
func (b *Book) namesNode(path string) bool {
	return slices.ContainsFunc(b.all, func(r *rule) bool {
		_, ok := r.node.match(path)
		return ok
	})
}

// CheckDimensions reports a setting that is not 2, 3 or the zero that stands for 3.
func CheckDimensions(n int) error {
	if n != 0 && n != 2 && n != 3 {
		return fmt.Errorf("dimensions is %d, and must be 2 or 3", n)
	}
	return nil
}

// Orient sets a game's directions. In 2D, y points down the screen, and a node that is not turned faces right.
func Orient(d games.Description, dimensions int) games.Description {
	if d.Up, d.Forward = (world.Vec3{0, 1, 0}), (world.Vec3{0, 0, -1}); dimensions == 2 {
		d.Up, d.Forward = world.Vec3{0, -1, 0}, world.Vec3{1, 0, 0}
	}
	return d
}
