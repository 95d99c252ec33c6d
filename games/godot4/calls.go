package godot4

import (
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/godot/calls"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// MaxRules is the most rules that each list of the settings may have.
const MaxRules = calls.MaxRules

// Rule names a method by its number, and says what its arguments mean. Its fields are Node, Call,
// Split, Group and Layout, as the config's keys. docs/games/godot.md has the language.
type Rule = calls.Rule

// callKeys is above every synchronizer's key.
const callKeys = 1 << 48

// callSession is the session of a game that has rules for its calls, beside any synchronizers.
type callSession struct {
	*session
	calls *calls.Session
}

func (g *game) withCalls(s *session) games.Session {
	if g.book.IsEmpty() {
		return s
	}
	both := &callSession{s, g.book.Join(s.table, &s.rounds, callKeys)}
	s.Route = both.calls.Route
	return both
}

// Greet implements games.Greeter.
func (s *callSession) Greet(data uint32) {
	s.session.Greet(data)
	s.calls.Greet(data)
}

// HostBytes asks the session whose object it is.
func (s *callSession) HostBytes(o *world.Object) int {
	if o.Key >= callKeys {
		return s.calls.HostBytes(o)
	}
	return s.session.HostBytes(o)
}

// Age implements games.Ager.
func (s *callSession) Age(now time.Time) {
	s.session.Age(now)
	s.calls.Age(now)
}

func (s *callSession) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	s.Age(now)
	head, err := rpc.ParseHead(variant.Godot4, m.Data)
	from := s.origins[head.Source]
	if err != nil || from == nil { // a call may overtake its peer's arrival, or trail its departure
		return s.session.Decode(now, m)
	}
	if head.Command == rpc.Spawn {
		s.calls.Spawned(from.id, text(head.Path))
	} else if n, known := from.nodes[head.PathID]; known && head.Command == rpc.Despawn {
		s.calls.Freed(from.id, n.name)
	}
	verdict, mismatch := s.calls.Decode(now, m)
	if verdict != games.Forward {
		return verdict, nil
	}
	if verdict, err = s.session.Decode(now, m); err == nil {
		err = mismatch
	}
	return verdict, err
}

// callOutliner is the outliner of such a game.
type callOutliner struct {
	*outliner
	calls *calls.Outliner
}

func (g *game) outlineCalls(o *outliner) outline.Outliner {
	if g.book.IsEmpty() {
		return o
	}
	return &callOutliner{o, g.book.NewOutliner()}
}

// Greet implements games.Greeter.
func (o *callOutliner) Greet(data uint32) {
	o.outliner.Greet(data)
	o.calls.Greet(data)
}

// Locate implements outline.Locator.
func (o *callOutliner) Locate(m world.Message) (world.Vec3, bool) {
	if at, found := o.calls.Locate(m); found {
		return at, true
	}
	return o.outliner.Locate(m)
}

func (o *callOutliner) Outline(now time.Time, m world.Message, into *outline.Outline) error {
	if err := o.outliner.Outline(now, m, into); err != nil || len(into.Rows) > 0 {
		return err
	}
	return o.calls.Outline(now, m, into)
}
