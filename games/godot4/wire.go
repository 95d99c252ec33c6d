package godot4

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// The low bits of a message's first byte.
const (
	commandMask     = 7
	commandCall     = 0
	commandSimplify = 1
	commandRaw      = 3
	commandSpawn    = 4
	commandDespawn  = 5
	commandSync     = 6
	commandSys      = 7

	deltaFlag = 1 << 4
)

// The second byte of a SYS message.
const (
	sysAddPeer    = 1
	sysRemovePeer = 2
	sysRelay      = 3
)

const (
	serverID = 1
	// pathFlag marks a net id that comes from the path cache, and not from a SPAWN.
	pathFlag = 1 << 31

	sysHeaderBytes    = 6
	syncHeaderBytes   = 3
	recordHeaderBytes = 8
	deltaHeaderBytes  = 16
	headerBytes       = 4 // of a Variant
	checksumBytes     = 33
	longestPath       = 1024
)

var le = binary.LittleEndian

// reader takes fields off a message. Once one is missing it yields zeros, and offset stays at that field.
type reader struct {
	rest   []byte
	offset int
	failed bool
}

func (r *reader) fail() { r.rest, r.failed = nil, true }

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	field := r.rest[:n]
	r.rest, r.offset = r.rest[n:], r.offset+len(field)
	return field
}

func (r *reader) number(size uint64) uint32 {
	if size == 4 && len(r.rest) >= 4 {
		return le.Uint32(r.take(4))
	}
	var field [4]byte
	copy(field[:], r.take(size))
	return le.Uint32(field[:])
}

func (r *reader) u8() uint8   { return uint8(r.number(1)) }
func (r *reader) u16() uint16 { return uint16(r.number(2)) }
func (r *reader) u32() uint32 { return r.number(4) }

// err names what was being read, if that failed.
func (r *reader) err(what string) error {
	if !r.failed {
		return nil
	}
	return fmt.Errorf("%s is cut short at byte %d", what, r.offset)
}

// text returns a name or a path up to its zero byte. A longer one than any config can name is cut.
func text(field []byte) string {
	field, _, _ = bytes.Cut(field[:min(len(field), longestPath)], []byte{0})
	return string(field)
}

func (r *reader) simplify() (id uint32, path string) {
	r.take(checksumBytes)
	return r.u32(), text(r.rest)
}

type spawn struct {
	scene         uint8
	spawner, node uint32
	synchronizers []byte // a net id in every 4
	name          string
}

func (r *reader) spawn() spawn {
	s := spawn{scene: r.u8(), spawner: r.u32(), node: r.u32()}
	count, nameBytes := r.u32(), r.u32()
	s.synchronizers = r.take(4 * uint64(count))
	s.name = text(r.take(uint64(nameBytes)))
	return s
}

// record reads the next record of a SYNC message. Like the engine, it ignores a tail too short for one.
func (r *reader) record() (id uint32, body []byte, ok bool) {
	if len(r.rest) <= recordHeaderBytes {
		return 0, nil, false
	}
	id = r.u32()
	body = r.take(uint64(r.u32()))
	return id, body, !r.failed
}

// delta reads the next record of a delta. The mask has a bit for each "on change" property that the body holds.
func (r *reader) delta() (id uint32, mask uint64, body []byte, ok bool) {
	if len(r.rest) <= deltaHeaderBytes {
		return 0, 0, nil, false
	}
	head := r.take(deltaHeaderBytes)
	body = r.take(uint64(le.Uint32(head[12:])))
	return le.Uint32(head), le.Uint64(head[4:]), body, !r.failed
}

// stale is the client's test of a record's time against the last that it took. The
// subtraction wraps, so a straggler from before the wrap is stale too, which the client would apply.
func stale(time, last uint16) bool { return last-time < 32767 }
