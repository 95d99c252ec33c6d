package calls

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"snaprelay/games"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

func TestAMistakeInARuleIsNamed(t *testing.T) {
	for text, words := range map[string]string{
		"":                               "needs either call",
		"(id)":                           `expected a name, found "("`,
		"f":                              `expected "(" at the end`,
		"f(id position)":                 `expected a comma or ")", found "position"`,
		"f(id) x":                        `expected the end, found "x"`,
		"f(pos)":                         `qw, bytes or _, found "pos"`,
		"f({at: position})":              "expected a key in quotes",
		`f({"1": id, 1: position})`:      "has a key twice",
		"f({id: position})":              `expected ",", found "}"`,
		"f([...])":                       `found "..."`,
		"f([[id, [_, ...]], ...])":       `has "..." within a row`,
		"f([[own, id], ...])":            "cannot be in a row",
		"f({id: _, ..., peer: _, ...})":  "two kinds of row",
		"f(position/Cars)":               `found "position/Cars"`,
		"f(x, position)":                 "a part of the motion twice",
		"f(qx, qy, qz)":                  "needs all of qx",
		"f(id, peer)":                    "only one id",
		"f(own)":                         "own belongs in a spawn call",
		"f(transform, rotation)":         "a part of the motion twice",
		"f(" + strings.Repeat("[", 40):   "nested too deeply",
		"f(" + strings.Repeat("_,", 600): "more than 1024 bytes",
	} {
		_, err := Compile(Settings{State: []Rule{{Node: "A", Call: "ok()"}, {Node: "A", Call: text}}})
		expectError(t, err, "state[1]: ")
		expectError(t, err, words)
	}
	for words, s := range map[string]Settings{
		"split needs rows with an id": {State: []Rule{{Node: "A", Call: "f([position, ...])", Split: true}}},
		`expected "="`:                {State: []Rule{{Node: "A", Set: "f(id)"}}},
		"only state can be split":     {Spawn: []Rule{{Node: "A", Call: "f([id, ...])", Split: true}}},
		"names no object":             {Despawn: []Rule{{Node: "A", Call: "f(_)"}}},
		"is not a path from the root": {State: []Rule{{Node: "A//B", Call: "f()"}}},
		"two wildcards":               {State: []Rule{{Node: "*<id>", Call: "f()"}}},
		"two ids":                     {State: []Rule{{Node: "<id>/<peer>", Call: "f()"}}},
		"the wildcards are":           {State: []Rule{{Node: "<name>", Call: "f()"}}},
		"the limit is 256":            {State: make([]Rule, MaxRules+1)},
		"must be in the row":          {State: []Rule{{Node: "A", Call: "f(position, [id, ...])", Split: true}}},
		"relay inspect shows it":      {Dialect: variant.Godot4, State: []Rule{{Node: "A", Call: "move(id)"}}},
		"from #0 to #65535":           {Dialect: variant.Godot4, State: []Rule{{Node: "A", Call: "#65536(id)"}}},
		"Godot 4 has no set":          {Dialect: variant.Godot4, State: []Rule{{Node: "A", Set: "a = position"}}},
	} {
		_, err := Compile(s)
		expectError(t, err, words)
	}
}

func TestNodePatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, path, id string
		matches           bool
	}{
		{"/root/Main/World", "Main/World", "", true},
		{"Main/World", "Main/World2", "", false},
		{"Main/*", "Main/A/B", "", false},
		{"Main/*/Body", "Main/A", "", false},
		{"Level*/Car_<id>x/Body", "Level2/Car_17x/Body", "17", true},
		{"a<id>a", "a", "", false},
	} {
		p, err := parseNode(c.pattern)
		if id, matches := p.match(c.path); err != nil || id != c.id || matches != c.matches {
			t.Errorf("%s on %s: %q, %v, %v", c.pattern, c.path, id, matches, err)
		}
	}
}

func TestSpawnedIDsMayComeInAPool(t *testing.T) {
	p := join(t, boxes())
	p.event(call("World", "welcome", 1, le.AppendUint32(variant.Godot3.AppendContainer(nil, variant.IntArray, 1), 3)))
	p.deliver()
	p.state(one("3", 1))
	p.expect(one("3", 1))
}

// sample returns values that fit some patterns. Each table has one row.
func sample(patterns []*pattern) (all []any) {
	for _, p := range patterns {
		var v any = 1
		var row []any
		if p.table != nil {
			row = sample(p.table.row)
		}
		switch items := sample(p.items); {
		case p.container == variant.Array:
			v = array(append(items, row...))
		case p.container == variant.Dictionary:
			entries := dictionary{}
			for i, key := range p.keys {
				if entries = append(entries, int(key.number), items[i]); key.isText {
					entries[2*i] = key.text
				}
			}
			if row != nil {
				row[0] = 1 << 50 // no rule is long enough to have this key, and others too
			}
			v = append(entries, row...)
		case p.word == wordTransform:
			v = at(1)
		case p.word == wordBytes:
			v = variant.Godot3.AppendContainer(nil, variant.ByteArray, 0)
		case p.word.isMotion() && p.word < wordX:
			v = world.Vec3{}
		}
		all = append(all, v)
	}
	return all
}

// checkRule reports whether a rule is accepted. If so, a message that fits it must come out of every output unchanged.
func checkRule(t *testing.T, text string, split bool) bool {
	written := Rule{Node: "A", Call: text, Split: split}
	r, err := compile(variant.Godot3, written, forState, 0)
	if err != nil || strings.Contains(text, "1125899906842624") {
		return false
	}
	p, m := join(t, Settings{State: []Rule{written}}), call("A", r.name, sample(r.args)...)
	if verdict, err := p.decode(unreliable(m)); verdict == games.Forward {
		t.Fatalf("%s does not match its own sample: %v", text, err)
	}
	p.expect(m)
	if got := p.rebuild(); !r.extended && (len(got) != 1 || len(got[0].Data) != len(m.Append(nil))) {
		t.Fatalf("%s was rebuilt as %v", text, got)
	}
	if got, err := outlineOf(t, p.book.NewOutliner(), unreliable(m)); err != nil || len(got.Rows) < max(len(r.tables), 1) {
		t.Fatalf("%s has the outline %+v: %v", text, got, err)
	}
	return true
}

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(2) == 0 {
		choice := slices.Concat(words[:wordSpin+1], []string{"_", "_", "id", words[r.IntN(len(words))]})
		return choice[r.IntN(len(choice))]
	}
	form := []string{"[?]", "[?, ?]", "[?, ...]", "{id: ?, ...}", `{"a": ?, -2: ?}`, "[?, ?, ...]", `{"a": ?, peer: ?, ...}`}[r.IntN(7)]
	for strings.Contains(form, "?") {
		form = strings.Replace(form, "?", randomPattern(r, depth-1), 1)
	}
	return form
}

func TestEveryRuleThatIsAcceptedWorks(t *testing.T) {
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		if checkRule(t, "f("+randomPattern(r, 2)+", "+randomPattern(r, 3)+")", r.IntN(2) == 0) {
			accepted++
		}
	}
	if accepted < 300 {
		t.Errorf("only %d rules were accepted", accepted)
	}
}

func FuzzRule(f *testing.F) {
	for _, r := range boxes().State {
		f.Add(r.Node, r.Call+r.Set, r.Split)
	}
	f.Fuzz(func(t *testing.T, node, text string, split bool) {
		_, _ = compile(variant.Godot3, Rule{Node: node, Set: text}, forSpawn, 0)
		_, _ = compile(variant.Godot4, Rule{Node: node, Call: text}, forDespawn, 0)
		if p, err := parseNode(node); err == nil {
			p.match(text)
		}
		checkRule(t, text, split)
	})
}
