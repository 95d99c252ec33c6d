package layout

import (
	"slices"
	"strings"

	"snaprelay/games/internal/fields"
)

// The words that a player's end with only version 1 of frames knows.
var (
	releasedTypes = strings.Fields("u8 u16 u24 u32 u64 i8 i16 i24 i32 i64 f32 f64 varint zigzag bytes string")
	releasedRoles = strings.Fields("tick count id player owner prefab position x y z quaternion quaternion_wxyz yaw")
)

// isReleased reports whether such an end reads the settings, and takes them to mean the same.
func isReleased(s Settings, snapshot *fields.Format) bool {
	lists := [][]Field{s.Snapshot.Header, s.Snapshot.Record}
	for _, n := range []*Notice{s.Welcome, s.Spawn, s.Despawn} {
		if n != nil {
			lists = append(lists, n.Fields)
		}
	}
	return len(s.MoreSnapshots)+len(s.Batches)+len(s.Snapshot.Trailer) == 0 && !s.Snapshot.Reliable &&
		snapshot.WhyWhole() == "" && snapshot.Located() == snapshot.Moves() && snapshot.Has(fields.Tick) == (s.TickRate > 0) &&
		!slices.ContainsFunc(lists, hasNewField)
}

func hasNewField(list []Field) bool {
	compares := func(condition string) bool { return strings.Contains(condition, "=") }
	for i, f := range list {
		switch {
		case !slices.Contains(releasedTypes, f.Type), f.Role != "" && !slices.Contains(releasedRoles, f.Role):
		case f.Wide != nil && (!slices.Contains(releasedTypes, f.Wide.Type) || slices.ContainsFunc(f.Wide.If, compares)):
		case slices.ContainsFunc(f.If, compares), f.Role == "yaw" && f.Offset != 0:
		case f.Count == "rest" && !slices.ContainsFunc(list[:i], func(earlier Field) bool { return earlier.Name == f.Count }):
		default:
			continue
		}
		return true
	}
	return false
}

// FitsFrames implements outline.Game.
func (g *Game) FitsFrames() bool { return g.released && g.client.Omission == g.client.Splitting }
