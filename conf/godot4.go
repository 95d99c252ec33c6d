package conf

import (
	"slices"

	"snaprelay/games/godot4"
	"snaprelay/world"
)

const godot4Name = "godot4"

// Caveat returns what an operator must be told about the game's support, if anything.
func (g Game) Caveat() string {
	if g.Name == godot4Name {
		return "godot4 is experimental: it follows the engine's source, and has not been run against the engine"
	}
	return ""
}

// godot4Keys are read only for that game, since godot3 has a units_per_metre too.
func (s *schema) godot4Keys() []key {
	settings, given := s.Game.Settings.(*godot4.Settings)
	if !given {
		settings = &godot4.Settings{UnitsPerMetre: 1}
	}
	keys := []key{
		value("units_per_metre", &settings.UnitsPerMetre, factor(0.001, 1e6)),
		value("own_node", &settings.OwnNode, freeText(`a node's name, such as "{id}"`, "{id} stands for the peer id")).
			shownIf(settings.OwnNode != ""),
		list("poses", &settings.Poses, godot4.MaxPoses, func() godot4.Pose { return godot4.Pose{} }, godot4Pose),
	}
	for i, k := range keys {
		keys[i] = k.shownIf(s.Game.Name == godot4Name)
		keys[i].read = func(n *node) {
			if s.Game.Name == godot4Name {
				s.Game.Settings = settings
				k.read(n)
			} else if k.name != "units_per_metre" {
				s.unused = append(s.unused, n.problem("has no effect unless game.name is godot4"))
			}
		}
	}
	return keys
}

func godot4Pose(p *godot4.Pose) key {
	return section("",
		value("path", &p.Path, freeText(`a pattern such as "*/Players/*"`, `"*" matches every path`)).shownIf(p.Path != ""),
		optionalIndex("scene", &p.Scene),
		optionalIndex("synchronizer", &p.Synchronizer),
		optionalIndex("position", &p.Position),
		optionalIndex("rotation", &p.Rotation),
	).checked(func(n *node) {
		if err := p.Check(); err != nil {
			n.fail("%v", err)
		}
	})
}

// optionalIndex is a place in a list, counted from 0.
func optionalIndex(name string, setting **int) key {
	index := whole[int]("places", 0, 255)
	return value(name, setting, syntax[*int]{"an index from 0 to 255", func(text string) (*int, error) {
		i, err := index.parse(text)
		return &i, err
	}, func(i *int) any { return *i }}).shownIf(*setting != nil)
}

// GodotPeer lets a WebRTC listener take Godot 4's web exports.
type GodotPeer struct {
	On          bool
	Channels    []world.Delivery // of transfer channels 1 and up
	BufferBytes int              // zero leaves the engine's default
}

func godotPeerKey(p *GodotPeer) key {
	const mostChannels = 253 // ENet has 255, and transfer channel 0 takes two
	modes := []string{world.Reliable: "reliable", world.Sequenced: "unreliable_ordered", world.Unsequenced: "unreliable"}
	word := oneOf(modes...)
	mode := syntax[world.Delivery]{word.expected, func(text string) (world.Delivery, error) {
		name, err := word.parse(text)
		return world.Delivery(slices.Index(modes, name)), err
	}, func(d world.Delivery) any { return modes[d] }}
	return either(section("godot_peer",
		values("channels", &p.Channels, mostChannels, mode),
		value("buffer", &p.BufferBytes, size(4<<10, 16<<20).orZero("default")),
	).checked(func(*node) { p.On = true }), value("godot_peer", &p.On, boolean)).shownIf(p.On)
}
