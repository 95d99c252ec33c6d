package tesserawire

import "snaprelay/world"

// Body is everything that a record can say of an object. What a kind does not carry is zero.
type Body struct {
	world.Pose
	Velocity, Spin world.Vec3
	Prediction     [8]float32 // belongs to game code
}

// Encoded is a flags byte and the body that follows it. It must be whole, as it
// is when it comes from ParseSnapshot or from one of the Append functions.
type Encoded []byte

// Kind returns the record's kind.
func (e Encoded) Kind() Kind { return layouts[e[0]].kind }

// Sleeping reports whether the record is marked as at rest.
func (e Encoded) Sleeping() bool { return e[0]&FlagSleeping != 0 }

// Body decodes the record.
func (e Encoded) Body() (body Body) {
	e.ReadMotion(&body.Pose, &body.Velocity, &body.Spin)
	if l := &layouts[e[0]]; l.kind == Full {
		readFloats(body.Prediction[:], e[1+l.fixedSize-predictionSize:])
	}
	return body
}

// ReadMotion decodes the record in place. What its kind does not carry is zero.
func (e Encoded) ReadMotion(pose *world.Pose, velocity, spin *world.Vec3) {
	l, b := &layouts[e[0]], []byte(e[1:])
	if l.grid != 0 {
		b = l.grid.read(&pose.Position, b)
	} else {
		b = readVec3(&pose.Position, b)
	}
	switch l.rotationSize {
	case yaw16Size:
		pose.Rotation = unpackYaw16(le.Uint16(b))
	case rot32Size:
		unpackRot32(&pose.Rotation, le.Uint32(b))
	default:
		readQuat(&pose.Rotation, b)
	}
	*velocity, *spin, b = world.Vec3{}, world.Vec3{}, b[l.rotationSize:]
	switch {
	case l.kind == QuantizedBody:
		readSvec(spin, readSvec(velocity, b))
	case l.kind.HasVelocity():
		readVec3(spin, readVec3(velocity, b))
	}
}

// rot32 returns the record's rotation word, or nil if its rotation has another form.
func (e Encoded) rot32() []byte {
	l := &layouts[e[0]]
	if l.rotationSize != rot32Size {
		return nil
	}
	return e[1+l.positionSize:][:rot32Size]
}

// AppendBody appends a flags byte and a body. A position outside the kind's
// range is sent as floats: Packed and QuantizedBody have a wide form for that,
// and QuantizedTransform becomes ExactTransform.
func AppendBody(dst []byte, kind Kind, body *Body, sleeping bool) []byte {
	return appendAs(dst, flagsFor(kind, body), body, nil, sleeping)
}

// AppendWidePacked appends a Packed record with its position as floats, whatever its range.
func AppendWidePacked(dst []byte, body *Body, sleeping bool) []byte {
	return appendAs(dst, flagsFor(Packed, body)|flagWide, body, nil, sleeping)
}

// AppendConverted appends a record as another kind. Quantizing twice can move a
// value, so whatever already has the right form is copied: a rot32 word, or the
// whole body if the kind is the same.
func AppendConverted(dst []byte, kind Kind, from Encoded, sleeping bool) []byte {
	if from.Kind() == kind {
		return append(append(dst, withSleeping(from[0], sleeping)), from[1:]...)
	}
	body := from.Body()
	return appendAs(dst, flagsFor(kind, &body), &body, from.rot32(), sleeping)
}

func flagsFor(kind Kind, body *Body) byte {
	switch kind {
	case Full:
		return flagFull
	case Predicted:
		return flagPredicted
	case ExactTransform:
		return flagExact
	case QuantizedTransform:
		if !transformGrid.holds(&body.Position) {
			return flagExact
		}
		return flagFine
	case QuantizedBody:
		if !bodyGrid.holds(&body.Position) {
			return flagMotion | flagExact
		}
		return flagMotion
	default:
		var flags byte
		if !packedGrid.holds(&body.Position) {
			flags |= flagWide
		}
		if isYawOnly(body.Rotation) {
			flags |= flagYawOnly
		}
		return flags
	}
}

func withSleeping(flags byte, sleeping bool) byte {
	if sleeping {
		return flags | FlagSleeping
	}
	return flags &^ FlagSleeping
}

// appendAs writes the layout that flags name. rot32, if not nil, is the rotation already packed.
func appendAs(dst []byte, flags byte, body *Body, rot32 []byte, sleeping bool) []byte {
	l := &layouts[flags]
	dst = append(dst, withSleeping(flags, sleeping))
	if l.grid != 0 {
		dst = l.grid.append(dst, &body.Position)
	} else {
		dst = appendFloats(dst, body.Position[:])
	}
	switch {
	case l.rotationSize == quatSize:
		dst = appendFloats(dst, body.Rotation[:])
	case l.rotationSize == yaw16Size:
		dst = le.AppendUint16(dst, packYaw16(body.Rotation))
	case rot32 != nil:
		dst = append(dst, rot32...)
	default:
		dst = le.AppendUint32(dst, packRot32(&body.Rotation))
	}
	switch {
	case l.kind == QuantizedBody:
		dst = appendSvec(appendSvec(dst, body.Velocity), body.Spin)
	case l.kind.HasVelocity():
		dst = appendFloats(appendFloats(dst, body.Velocity[:]), body.Spin[:])
	}
	if l.kind == Full {
		dst = appendFloats(dst, body.Prediction[:])
	}
	return dst
}
