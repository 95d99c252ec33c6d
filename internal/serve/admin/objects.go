package admin

import (
	"cmp"
	"math"
	"slices"

	"snaprelay/internal/serve/pipeline"
	"snaprelay/world"
)

var roleNames = map[world.Role]string{world.Watched: "watched", world.Owned: "owned", world.Simulated: "simulated"}

// worldView is what the host has shown one player. Lengths are in metres.
type worldView struct {
	Up        [3]measure    `json:"up"`
	Radius    measure       `json:"radius,omitzero"`
	Tolerance deviationView `json:"tolerance"`
	Omitted   int           `json:"omitted"`
	Objects   []objectView  `json:"objects"`
}

type deviationView struct {
	Metres  measure `json:"metres"`
	Degrees measure `json:"degrees"`
}

// objectView has its key and id as strings, because JavaScript rounds numbers of 64 bits.
type objectView struct {
	Key      world.Key     `json:"key,string"`
	ID       uint64        `json:"id,string"`
	Prefab   string        `json:"prefab,omitzero"`
	Class    string        `json:"class,omitzero"`
	Kind     string        `json:"kind,omitzero"`
	Role     string        `json:"role"`
	Anchor   bool          `json:"anchor,omitzero"`
	Position *[3]measure   `json:"position,omitzero"`
	Error    deviationView `json:"error"`
	Missing  bool          `json:"missing,omitzero"`
	Age      measure       `json:"age_seconds"`
	Priority measure       `json:"priority"`
	Override overrideView  `json:"override,omitzero"`
	Updates  uint64        `json:"updates"`
	Bytes    uint64        `json:"bytes"`

	distance float32 // from the player
}

type overrideView struct {
	Priority measure `json:"priority,omitzero"`
	Divisor  uint32  `json:"divisor,omitzero"`
}

// describeWorld keeps the objects nearest to the player, if there are more than limit.
func describeWorld(w pipeline.World, limit int) *worldView {
	view := &worldView{
		Up: describeVector(w.Up), Radius: measure(w.Radius), Tolerance: describeDeviation(w.Tolerance),
		Objects: make([]objectView, len(w.Objects)),
	}
	for i, o := range w.Objects {
		described := describeObject(o)
		switch described.Anchor = i == w.Anchor; {
		case described.Anchor:
			described.distance = -1
		case described.Position == nil:
			described.distance = math.MaxFloat32
		case w.Anchor >= 0:
			described.distance = o.Position.Distance(w.Objects[w.Anchor].Position)
		}
		view.Objects[i] = described
	}
	if len(view.Objects) > limit {
		slices.SortStableFunc(view.Objects, func(a, b objectView) int { return cmp.Compare(a.distance, b.distance) })
		view.Omitted, view.Objects = len(view.Objects)-limit, view.Objects[:limit]
	}
	return view
}

func describeObject(o pipeline.Object) objectView {
	view := objectView{
		Key: o.Key, ID: o.Traits.ID, Prefab: o.Traits.Prefab, Class: o.Traits.Class, Kind: o.Traits.Kind, Role: roleNames[o.Role],
		Error: describeDeviation(o.Error), Missing: o.Missing, Age: measure(o.Age.Seconds()),
		Priority: measure(cmp.Or(o.Override.Priority, o.Priority)), Override: overrideView{measure(o.Override.Priority), o.Override.Divisor},
		Updates: o.Updates, Bytes: o.Bytes,
	}
	if o.HasPose && measure(o.Position.Length()).finite() {
		view.Position = new(describeVector(o.Position))
	}
	return view
}

func describeVector(v world.Vec3) [3]measure {
	return [3]measure{measure(v[0]), measure(v[1]), measure(v[2])}
}

func describeDeviation(d world.Deviation) deviationView {
	return deviationView{measure(d.Position), measure(d.Rotation * 180 / math.Pi)}
}
