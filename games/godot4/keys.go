//go:build !js

package godot4

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"snaprelay/conf/keys"
	"snaprelay/games/internal/godot/calls"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

// Keys are the game's own in the config's game section.
func (entry) Keys(_ *keys.Document, settings *any) []keys.Key {
	own := keys.Held(settings, &Settings{UnitsPerMetre: 1})
	return append([]keys.Key{
		keys.Value("units_per_metre", &own.UnitsPerMetre, keys.Factor(0.001, 1e6)),
		keys.Value("own_node", &own.OwnNode, keys.FreeText(`a node's name, such as "{id}"`, "{id} stands for the peer id")).
			ShownIf(own.OwnNode != ""),
		keys.List("poses", &own.Poses, MaxPoses, func() Pose { return Pose{} }, poseSection),
		keys.UnlessZero("unreliable_deltas", &own.UnreliableDeltas, keys.Boolean),
		calls.DimensionsKey(&own.Dimensions),
		keys.UnlessZero("longest_silence", &own.LongestSilence, keys.Duration(50*time.Millisecond, time.Hour).OrZero("none", "never")),
	}, calls.Keys(variant.Godot4, &own.State, &own.Spawn, &own.Despawn)...)
}

func poseSection(p *Pose) keys.Key {
	always, onChange := p.always(), cmp.Or(p.OnChange, new(Motion))
	return keys.Section("",
		keys.Value("path", &p.Path, keys.FreeText(`a pattern such as "*/Players/*"`, `"*" matches every path`)).ShownIf(p.Path != ""),
		optionalIndex("scene", &p.Scene),
		optionalIndex("synchronizer", &p.Synchronizer),
		indexes("position", &always.Position, highestIndex),
		indexes("rotation", &always.Rotation, highestIndex),
		indexes("velocity", &always.Velocity, highestIndex),
		indexes("spin", &always.Spin, highestIndex),
		keys.Section("on_change",
			indexes("position", &onChange.Position, highestOnChange),
			indexes("rotation", &onChange.Rotation, highestOnChange),
			indexes("velocity", &onChange.Velocity, highestOnChange),
			indexes("spin", &onChange.Spin, highestOnChange),
		).ShownIf(!onChange.isEmpty()),
	).Checked(func(n *keys.Node) {
		p.Position, p.Rotation = takeSingle(&always.Position), takeSingle(&always.Rotation)
		p.Always, p.OnChange = unlessEmpty(&always), unlessEmpty(onChange)
		if err := p.Check(); err != nil {
			n.Fail("%v", err)
		}
	})
}

// indexes is one property's index, or a list with one for each axis.
func indexes(name string, setting *[]int, highest int) keys.Key {
	index := keys.Whole("places", 0, highest)
	index.Expected = fmt.Sprintf("an index from 0 to %d", highest)
	k := keys.Values(name, setting, mostAxes, index)
	if len(*setting) == 1 {
		k.Show = func() any { return (*setting)[0] }
	}
	read := k.Read
	k.Read = func(n *keys.Node) {
		if read(n); !n.IsValue() && len(n.Children()) == 0 {
			n.Fail("has no value; expected %s", index.Expected)
		}
	}
	return k.ShownIf(len(*setting) > 0)
}

func takeSingle(indexes *[]int) (index *int) {
	if len(*indexes) == 1 {
		index, *indexes = &(*indexes)[0], nil
	}
	return index
}

func unlessEmpty(m *Motion) *Motion {
	if m.isEmpty() {
		return nil
	}
	return m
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
