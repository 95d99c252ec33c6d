//go:build !js

package godot3

import (
	"errors"
	"time"

	"snaprelay/conf/keys"
)

// Keys are the game's own in the config's game section.
func (entry) Keys(_ *keys.Document, settings *any) []keys.Key {
	own := keys.Held(settings, &Settings{UnitsPerMetre: 1})
	return []keys.Key{
		keys.Value("units_per_metre", &own.UnitsPerMetre, keys.Factor(0.001, 1e6)),
		keys.Value("longest_silence", &own.LongestSilence, keys.Duration(50*time.Millisecond, time.Hour).OrZero("none", "never")),
		keys.Value("always_ordered", &own.AlwaysOrdered, keys.Boolean),
		ruleList("state", &own.State, func(r []Rule) Settings { return Settings{State: r} }),
		ruleList("spawn", &own.Spawn, func(r []Rule) Settings { return Settings{Spawn: r} }),
		ruleList("despawn", &own.Despawn, func(r []Rule) Settings { return Settings{Despawn: r} }),
	}
}

// ruleList is one list of rules. Each is compiled alone, so that every mistake is reported on its own line.
func ruleList(name string, rules *[]Rule, alone func([]Rule) Settings) keys.Key {
	return keys.List(name, rules, MaxRules, func() Rule { return Rule{} }, func(r *Rule) keys.Key {
		return keys.Section("",
			keys.Value("node", &r.Node, keys.FreeText("a path such as Main/World", "give the node's path")).
				Required("give the node's path from the root, such as Main/World/<id>"),
			keys.UnlessZero("call", &r.Call, keys.FreeText("a call in quotes, such as \"move(id, position)\"", "give the method and its arguments")),
			keys.UnlessZero("set", &r.Set, keys.FreeText("an assignment in quotes, such as \"pos = position\"", "give the property and its value")),
			keys.UnlessZero("split", &r.Split, keys.Boolean),
			keys.UnlessZero("group", &r.Group, keys.FreeText("a name", "name the kind of object")),
		).Checked(func(n *keys.Node) {
			_, err := New(alone([]Rule{*r}))
			if mistake, ok := errors.AsType[*RuleError](err); ok {
				n.Fail("%s", keys.Printable(mistake.Err.Error()))
			}
		})
	})
}
