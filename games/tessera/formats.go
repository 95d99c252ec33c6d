package tessera

import (
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// formats chooses how each record is written.
type formats struct {
	tolerance     world.Deviation
	quantizedBody bool // the client reads that kind
}

// appendState appends an object's newest state in the format that its treatment asks for.
func (f *formats) appendState(dst []byte, o *world.Object, final bool) []byte {
	source := wire.Encoded(o.State.Record)
	asleep := final || o.State.Asleep
	switch o.Treatment.Format {
	case "exact_transform":
		return wire.AppendConverted(dst, wire.ExactTransform, source, asleep)
	case "quantized_transform":
		return wire.AppendConverted(dst, wire.QuantizedTransform, source, asleep)
	case "quantized_body":
		if source.Kind().HasVelocity() {
			return wire.AppendConverted(dst, wire.QuantizedBody, source, asleep)
		}
		// Zero velocities, made up, would stop the client from extrapolating.
	case world.FormatKeep:
		return appendKept(dst, source, asleep)
	}
	if kind := source.Kind(); kind == wire.Packed || kind == wire.QuantizedTransform {
		return appendKept(dst, source, asleep)
	}
	smallest := f.appendPose(dst, o.State.Pose, asleep)
	if len(smallest)-len(dst) >= len(source) {
		return appendKept(dst, source, asleep)
	}
	return smallest
}

func appendKept(dst []byte, source wire.Encoded, asleep bool) []byte {
	flags := len(dst)
	dst = append(dst, source...)
	if asleep {
		dst[flags] |= wire.FlagSleeping
	}
	return dst
}

// appendPose appends the smallest record that is close enough to a pose.
func (f *formats) appendPose(dst []byte, pose world.Pose, asleep bool) []byte {
	allowed := f.tolerance
	if !asleep {
		allowed.Position /= 2 // leave room for the error of interpolation
	}
	body := wire.Body{Pose: pose}
	meets := func(record []byte) bool {
		var shown wire.Body
		wire.Encoded(record[len(dst):]).ReadMotion(&shown.Pose, &shown.Velocity, &shown.Spin)
		return shown.Deviation(pose).Within(allowed)
	}
	const yawOnly = 0.0005 // below this, a Packed record has a shorter form
	if abs(pose.Rotation[0]) < yawOnly && abs(pose.Rotation[2]) < yawOnly {
		if record := wire.AppendBody(dst, wire.Packed, &body, asleep); meets(record) {
			return record
		}
	}
	record := wire.AppendBody(dst, wire.QuantizedTransform, &body, asleep)
	if wire.Encoded(record[len(dst):]).Kind() == wire.QuantizedTransform && meets(record) {
		return record
	}
	if record := wire.AppendBody(dst, wire.Packed, &body, asleep); meets(record) {
		return record
	}
	if f.quantizedBody && asleep {
		record := wire.AppendBody(dst, wire.QuantizedBody, &body, asleep)
		if len(record)-len(dst) < widePackedSize && meets(record) {
			return record
		}
	}
	if record := wire.AppendWidePacked(dst, &body, asleep); meets(record) {
		return record
	}
	return wire.AppendBody(dst, wire.ExactTransform, &body, asleep)
}

const widePackedSize = 17

func abs(x float32) float32 { return max(x, -x) }
