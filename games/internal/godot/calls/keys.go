//go:build !js

package calls

import (
	"snaprelay/conf/keys"
	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/godot/variant"
)

// Keys returns the config's keys for the three lists of rules.
func Keys(d variant.Dialect, state, spawn, despawn *[]Rule) []keys.Key {
	return []keys.Key{ruleList(d, "state", state, forState), ruleList(d, "spawn", spawn, forSpawn), ruleList(d, "despawn", despawn, forDespawn)}
}

// DimensionsKey returns the key that says whether the game is flat.
func DimensionsKey(dimensions *int) keys.Key {
	return keys.UnlessZero("dimensions", dimensions, keys.Whole[int]("dimensions", 2, 3))
}

// ruleList is one list of rules. Each is compiled alone, so that every mistake is reported on its own line.
func ruleList(d variant.Dialect, name string, rules *[]Rule, p purpose) keys.Key {
	example := [...]string{variant.Godot3: `"move(id, position)"`, variant.Godot4: `"#3(id, position)"`}[d]
	return keys.List(name, rules, MaxRules, func() Rule { return Rule{} }, func(r *Rule) keys.Key {
		return keys.Section("",
			keys.Value("node", &r.Node, keys.FreeText("a path such as Main/World", "give the node's path")).
				Required("give the node's path from the root, such as Main/World/<id>"),
			keys.UnlessZero("call", &r.Call, keys.FreeText("a call in quotes, such as "+example, "give the method and its arguments")),
			keys.UnlessZero("set", &r.Set, keys.FreeText("an assignment in quotes, such as \"pos = position\"", "give the property and its value")),
			keys.UnlessZero("split", &r.Split, keys.Boolean),
			keys.UnlessZero("group", &r.Group, keys.FreeText("a name", "name the kind of object")),
			fields.LayoutKey("layout", &r.Layout),
		).Checked(func(n *keys.Node) {
			if _, err := compile(d, *r, p, 0); err != nil {
				n.Fail("%s", keys.Printable(err.Error()))
			}
		})
	})
}
