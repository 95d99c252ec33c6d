package godot4

import (
	"errors"
	"fmt"
	"time"
)

// MaxPoses is the most entries that Settings.Poses may have.
const MaxPoses = 256

// Settings is a game's own part of the config. The zero value suits every game.
type Settings struct {
	// UnitsPerMetre is 1 unless set.
	UnitsPerMetre float32 `json:"units_per_metre,omitempty"`
	// OwnNode is the name of the player's own node, in which {id} stands for the peer id.
	OwnNode string `json:"own_node,omitempty"`
	// Poses is searched for each synchronizer, and the first match wins.
	Poses []Pose `json:"poses,omitempty"`
	// UnreliableDeltas lets the native output send "on change" motion unreliably, until it stops.
	UnreliableDeltas bool `json:"unreliable_deltas,omitempty"`

	// State lists the calls of which only the newest matters.
	State []Rule `json:"state,omitempty"`
	// Spawn and Despawn list the calls that create and remove objects, or that name the player's own.
	Spawn   []Rule `json:"spawn,omitempty"`
	Despawn []Rule `json:"despawn,omitempty"`
	// LongestSilence is how long the client's script lets an object go without an update. Zero: for ever.
	LongestSilence time.Duration `json:"longest_silence,omitempty"`
	// Dimensions is 2 for a flat game, in which y points down. Zero means 3.
	Dimensions int `json:"dimensions,omitempty"`
}

// Pose says where some synchronizers keep their motion.
type Pose struct {
	// Path is a pattern with * and ?. A spawned synchronizer goes by its
	// spawner's path, a slash and its node's name; any other by its own path.
	Path string `json:"path,omitempty"`
	// Scene is an index in the spawner's list, or 255 for a custom spawn.
	Scene *int `json:"scene,omitempty"`
	// Synchronizer is an index among those that were spawned with one node.
	Synchronizer *int `json:"synchronizer,omitempty"`

	// Position and Rotation are indexes among the properties that are replicated "always".
	Position *int `json:"position,omitempty"`
	Rotation *int `json:"rotation,omitempty"`
	// Always holds the motion among those properties that Position and Rotation cannot name.
	Always *Motion `json:"always,omitempty"`
	// OnChange holds the motion among the properties that are replicated "on change".
	OnChange *Motion `json:"on_change,omitempty"`
}

// Motion has indexes among some properties: one for a whole value, or two or three for the numbers of its axes.
type Motion struct {
	Position []int `json:"position,omitempty"`
	Rotation []int `json:"rotation,omitempty"`
	Velocity []int `json:"velocity,omitempty"`
	Spin     []int `json:"spin,omitempty"`
}

const (
	highestIndex = 255
	// highestOnChange is the last bit of a delta's mask.
	highestOnChange = 63
	mostAxes        = 3
)

func (m *Motion) byRole() (lists [roles][]int) {
	if m == nil {
		return lists
	}
	return [roles][]int{m.Position, m.Rotation, m.Velocity, m.Spin}
}

func (m *Motion) isEmpty() bool {
	return m == nil || len(m.Position)+len(m.Rotation)+len(m.Velocity)+len(m.Spin) == 0
}

// always returns all the motion among the "always" properties.
func (p Pose) always() (m Motion) {
	if p.Always != nil {
		m = *p.Always
	}
	if p.Position != nil {
		m.Position = []int{*p.Position}
	}
	if p.Rotation != nil {
		m.Rotation = []int{*p.Rotation}
	}
	return m
}

// isPlain reports whether an entry has no more than version 1 of frames can carry.
func (p Pose) isPlain() bool {
	return p.Always.isEmpty() && p.OnChange.isEmpty() && (p.Rotation == nil || p.Position != nil)
}

// Check reports what makes an entry unusable.
func (p Pose) Check() error {
	for _, index := range []*int{p.Scene, p.Synchronizer} {
		if index != nil && (*index < 0 || *index > highestIndex) {
			return fmt.Errorf("the index %d is outside 0 to %d", *index, highestIndex)
		}
	}
	switch more := p.Always.byRole(); {
	case len(p.Path) > longestPath:
		return fmt.Errorf("the path is longer than %d bytes", longestPath)
	case p.Position != nil && len(more[position]) > 0, p.Rotation != nil && len(more[rotation]) > 0:
		return errors.New("a position or a rotation is given twice")
	}
	always := p.always()
	if err := always.check(highestIndex); err != nil {
		return err
	}
	if err := p.OnChange.check(highestOnChange); err != nil {
		return fmt.Errorf("on_change: %w", err)
	}
	return nil
}

func (m *Motion) check(highest int) error {
	taken := map[int]role{}
	for i, indexes := range m.byRole() {
		r := role(i)
		if len(indexes) > mostAxes {
			return fmt.Errorf("%v has %d indexes; the limit is %d", r, len(indexes), mostAxes)
		}
		for _, index := range indexes {
			switch other, twice := taken[index]; {
			case index < 0 || index > highest:
				return fmt.Errorf("the index %d is outside 0 to %d", index, highest)
			case twice && other == r:
				return fmt.Errorf("%v has the index %d twice", r, index)
			case twice && r == rotation:
				return errors.New("position and rotation are the same property; for a transform, give the position alone")
			case twice:
				return fmt.Errorf("%v and %v are the same property", other, r)
			}
			taken[index] = r
		}
	}
	return nil
}
