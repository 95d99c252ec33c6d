package conf

import (
	"encoding/json"
	"slices"
	"sync"

	"snaprelay/conf/keys"

	"snaprelay/games"
	"snaprelay/games/catalog"
)

// Build returns the game, and its settings as they travel to the player's end. For NoGame both are nil.
func (g Game) Build() (games.Game, json.RawMessage, error) {
	if g.Name == NoGame {
		return nil, nil, nil
	}
	var settings json.RawMessage
	if own := g.settings(); own != nil {
		var err error
		if settings, err = json.Marshal(own); err != nil {
			return nil, nil, err
		}
	}
	game, err := catalog.New(g.Name, settings)
	return game, settings, err
}

// Caveat returns what an operator must be told about the game's support, if anything.
func (g Game) Caveat() string {
	if e, ok := catalog.Find(g.Name).(interface{ Caveat() string }); ok {
		return e.Caveat()
	}
	return ""
}

// keyedGame is a catalog entry with keys in the game section. They print what is in settings, and leave there what they read.
type keyedGame interface {
	Keys(doc *keys.Document, settings *any) []keys.Key
}

// advisingGame is a catalog entry whose client cannot take every setting.
type advisingGame interface {
	Advice(settings any, frames bool) keys.Advice
}

func (g Game) advice(l Listener) keys.Advice {
	if e, ok := catalog.Find(g.Name).(advisingGame); ok {
		return e.Advice(g.settings(), l.Output == Frames)
	}
	return keys.Advice{}
}

func (s *schema) keysOf(e catalog.Entry, settings *any) []keys.Key {
	if keyed, ok := e.(keyedGame); ok {
		return keyed.Keys(&s.doc, settings)
	}
	return nil
}

// gameSection has the keys of every game, so that --game can switch a config to another.
func (s *schema) gameSection() keys.Key {
	name := keys.Value("name", &s.Game.Name, keys.OneOf(append([]string{NoGame}, gameNames()...)...))
	all, owners := []keys.Key{name}, map[string]int{}
	for _, e := range catalog.All() {
		settings := s.Game.settings()
		for _, k := range s.keysOf(e, &settings) {
			owners[k.Name]++
			gated := k.ShownIf(s.Game.Name == e.Name())
			gated.Missing = "" // checkGame asks for it, once the game is known
			gated.Read = func(n *keys.Node) {
				chosen := s.Game.Name == e.Name()
				if chosen || hasOwnFields(e.Name()) {
					k.Read(n)
					s.Game.setSettings(settings)
				}
				if !chosen && owners[k.Name] == 1 {
					s.unused = append(s.unused, n.Problem("has no effect unless game.name is %s", e.Name()))
				}
			}
			all = append(all, gated)
		}
	}
	return keys.Either(keys.Section("game", all...), name)
}

// checkGame finds what does not go with the game, once the whole config has been read.
func (s *schema) checkGame(root *keys.Node) {
	for _, k := range s.keysOf(catalog.Find(s.Game.Name), new(any)) {
		if k.Missing != "" && root.Get("game").Get(k.Name) == nil {
			root.Descend("game."+k.Name).Fail("is missing; %s", k.Missing)
		}
	}
}

func gameNames() (names []string) {
	for _, e := range catalog.All() {
		names = append(names, e.Name())
	}
	slices.Sort(names)
	return names
}

// ruleWords returns the words that rules may use. Without a game those of any
// game pass, so that --game none can switch a config to pass-through.
func (s *schema) ruleWords() (words games.Description) {
	for _, name := range gameNames() {
		if name == s.Game.Name || s.Game.Name == NoGame {
			d := defaultDescriptions()[name]
			words.Formats = append(words.Formats, d.Formats...)
			words.Classes = append(words.Classes, d.Classes...)
			words.Kinds = append(words.Kinds, d.Kinds...)
		}
	}
	return words
}

// defaultDescriptions leaves out the games that cannot be made without settings.
var defaultDescriptions = sync.OnceValue(func() map[string]games.Description {
	found := map[string]games.Description{}
	for _, e := range catalog.All() {
		if game, err := e.New(nil); err == nil {
			found[e.Name()] = game.Describe()
		}
	}
	return found
})
