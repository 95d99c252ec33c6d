//go:build !js

package godot4

import (
	"slices"

	"snaprelay/conf/keys"
	"snaprelay/world"
)

// Keys are the game's own in the config's game section.
func (entry) Keys(_ *keys.Document, settings *any) []keys.Key {
	own := keys.Held(settings, &Settings{UnitsPerMetre: 1})
	return []keys.Key{
		keys.Value("units_per_metre", &own.UnitsPerMetre, keys.Factor(0.001, 1e6)),
		keys.Value("own_node", &own.OwnNode, keys.FreeText(`a node's name, such as "{id}"`, "{id} stands for the peer id")).
			ShownIf(own.OwnNode != ""),
		keys.List("poses", &own.Poses, MaxPoses, func() Pose { return Pose{} }, poseSection),
	}
}

func poseSection(p *Pose) keys.Key {
	return keys.Section("",
		keys.Value("path", &p.Path, keys.FreeText(`a pattern such as "*/Players/*"`, `"*" matches every path`)).ShownIf(p.Path != ""),
		optionalIndex("scene", &p.Scene),
		optionalIndex("synchronizer", &p.Synchronizer),
		optionalIndex("position", &p.Position),
		optionalIndex("rotation", &p.Rotation),
	).Checked(func(n *keys.Node) {
		if err := p.Check(); err != nil {
			n.Fail("%v", err)
		}
	})
}

// optionalIndex is a place in a list, counted from 0.
func optionalIndex(name string, setting **int) keys.Key {
	index := keys.Whole[int]("places", 0, 255)
	return keys.Value(name, setting, keys.Syntax[*int]{Expected: "an index from 0 to 255", Parse: func(text string) (*int, error) {
		i, err := index.Parse(text)
		return &i, err
	}, Format: func(i *int) any { return *i }}).ShownIf(*setting != nil)
}

// PeerKey lets a WebRTC listener take the engine's web exports.
func (entry) PeerKey(on *bool, channels *[]world.Delivery, bufferBytes *int) keys.Key {
	const mostChannels = 253 // ENet has 255, and transfer channel 0 takes two
	modes := []string{world.Reliable: "reliable", world.Sequenced: "unreliable_ordered", world.Unsequenced: "unreliable"}
	word := keys.OneOf(modes...)
	mode := keys.Syntax[world.Delivery]{Expected: word.Expected, Parse: func(text string) (world.Delivery, error) {
		name, err := word.Parse(text)
		return world.Delivery(slices.Index(modes, name)), err
	}, Format: func(d world.Delivery) any { return modes[d] }}
	return keys.Either(keys.Section("godot_peer",
		keys.Values("channels", channels, mostChannels, mode),
		keys.Value("buffer", bufferBytes, keys.Size(4<<10, 16<<20).OrZero("default")),
	).Checked(func(*keys.Node) { *on = true }), keys.Value("godot_peer", on, keys.Boolean)).ShownIf(*on)
}
