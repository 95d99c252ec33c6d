package tesserawire

import "encoding/binary"

// Class says how a client learns of an object.
type Class uint8

// The classes. Their values are the tags of packed ids.
const (
	Scene    Class = iota // from its own copy of the scene
	Spawned               // from a Spawn message
	Fragment              // by applying a Custom message that carves or cuts something
)

const (
	firstFragment = 0x20000000
	firstSpawned  = 0x40000000
	escapeTag     = 3 // a raw id follows
	maxVaruint    = 5
)

var (
	classNames = [...]string{Scene: "scene", Spawned: "spawned", Fragment: "fragment"}
	firstID    = [...]uint32{Scene: 0, Spawned: firstSpawned, Fragment: firstFragment}
)

func (c Class) String() string { return classNames[c] }

// ClassOf returns the class of the range that an id lies in. Spawned ids count
// upward, so everything from the first of them on is Spawned.
func ClassOf(id uint32) Class {
	switch {
	case id < firstFragment:
		return Scene
	case id < firstSpawned:
		return Fragment
	default:
		return Spawned
	}
}

// AppendID appends an id in the packed form that snapshot records use.
func AppendID(dst []byte, id uint32) []byte {
	if id == firstSpawned-1 || id >= 0x7FFFFFFF {
		return le.AppendUint32(append(dst, escapeTag), id)
	}
	class := ClassOf(id)
	return binary.AppendUvarint(dst, uint64(id-firstID[class])<<2|uint64(class))
}

func (r *reader) id(field string) uint32 {
	packed := r.varuint(field)
	if tag := packed & 3; tag != escapeTag {
		return firstID[tag] + packed>>2
	}
	return r.u32(field)
}

// varuint differs from binary.Uvarint as the engine does: it stops at five
// bytes and drops the bits above 31.
func (r *reader) varuint(field string) uint32 {
	var value uint32
	for i := range maxVaruint {
		b := r.u8(field)
		value |= uint32(b&0x7F) << (7 * i)
		if b < 0x80 {
			return value
		}
	}
	r.fail(field, r.offset-maxVaruint, "is longer than five bytes")
	return 0
}
