package conf

import (
	"errors"
	"time"

	"snaprelay/games/godot3"
)

const godot3Name = "godot3"

// godot3Keys are read only for that game, since others use some of the same names.
func (s *schema) godot3Keys() []key {
	settings, given := s.Game.Settings.(*godot3.Settings)
	if !given {
		settings = &godot3.Settings{UnitsPerMetre: 1}
	}
	const shared = "units_per_metre"
	keys := []key{
		value(shared, &settings.UnitsPerMetre, factor(0.001, 1e6)),
		value("longest_silence", &settings.LongestSilence, duration(50*time.Millisecond, time.Hour).orZero("none", "never")),
		value("always_ordered", &settings.AlwaysOrdered, boolean),
		godot3Rules("state", &settings.State, func(r []godot3.Rule) godot3.Settings { return godot3.Settings{State: r} }),
		godot3Rules("spawn", &settings.Spawn, func(r []godot3.Rule) godot3.Settings { return godot3.Settings{Spawn: r} }),
		godot3Rules("despawn", &settings.Despawn, func(r []godot3.Rule) godot3.Settings { return godot3.Settings{Despawn: r} }),
	}
	for i, k := range keys {
		keys[i] = k.shownIf(s.Game.Name == godot3Name)
		keys[i].read = func(n *node) {
			if s.Game.Name == godot3Name {
				s.Game.Settings = settings
				k.read(n)
			} else if k.name != shared {
				s.unused = append(s.unused, n.problem("has no effect unless game.name is godot3"))
			}
		}
	}
	return keys
}

// godot3Rules is one list of rules. Each is compiled alone, so that every mistake is reported on its own line.
func godot3Rules(name string, rules *[]godot3.Rule, alone func([]godot3.Rule) godot3.Settings) key {
	return list(name, rules, godot3.MaxRules, func() godot3.Rule { return godot3.Rule{} }, func(r *godot3.Rule) key {
		return section("",
			value("node", &r.Node, freeText("a path such as Main/World", "give the node's path")).
				required("give the node's path from the root, such as Main/World/<id>"),
			unlessZero("call", &r.Call, freeText("a call in quotes, such as \"move(id, position)\"", "give the method and its arguments")),
			unlessZero("set", &r.Set, freeText("an assignment in quotes, such as \"pos = position\"", "give the property and its value")),
			unlessZero("split", &r.Split, boolean),
			unlessZero("group", &r.Group, freeText("a name", "name the kind of object")),
		).checked(func(n *node) {
			_, err := godot3.New(alone([]godot3.Rule{*r}))
			if mistake, ok := errors.AsType[*godot3.RuleError](err); ok {
				n.fail("%s", printable(mistake.Err.Error()))
			}
		})
	})
}
