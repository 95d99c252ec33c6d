package tesserawire

import (
	"bytes"

	"snaprelay/world"
)

// Welcome is the host's first message.
type Welcome struct {
	Client  int32
	Tick    uint32
	Context string
	// Oldest marks the version that has no context, and whose clients read no parts.
	Oldest bool
	// Later marks the version whose Welcome has a tail. Only that can offer Deltas and Lockstep.
	Later, Deltas, Lockstep bool
}

const oldestWelcomeSize = 9

// ParseWelcome reads a Welcome of any version.
func ParseWelcome(msg []byte) (Welcome, error) {
	w, _, err := parseWelcome(msg)
	return w, err
}

// parseWelcome also returns the bytes after the context.
func parseWelcome(msg []byte) (w Welcome, tail []byte, err error) {
	r := open("welcome", TypeWelcome, msg)
	w = Welcome{Client: int32(r.u32("client")), Tick: r.u32("tick"), Oldest: len(msg) == oldestWelcomeSize}
	if !w.Oldest {
		w.Context = r.str("context")
	}
	if r.err != nil {
		return Welcome{}, nil, r.err
	}
	tail = r.rest()
	w.Later = len(tail) > 0
	w.Deltas = len(tail) > 0 && tail[0] != 0
	w.Lockstep = len(tail) > 1 && tail[1] != 0
	return w, tail, nil
}

// Append appends the message.
func (w Welcome) Append(dst []byte) []byte {
	dst = le.AppendUint32(le.AppendUint32(append(dst, TypeWelcome), uint32(w.Client)), w.Tick)
	if w.Oldest {
		return dst
	}
	dst = appendString(dst, w.Context)
	if w.Later || w.Deltas || w.Lockstep {
		dst = append(dst, boolByte(w.Deltas), boolByte(w.Lockstep))
	}
	return dst
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// WithoutDeltas returns a copy of a Welcome that offers no deltas. Every other byte is kept.
func WithoutDeltas(welcome []byte) []byte {
	welcome = bytes.Clone(welcome)
	if w, tail, err := parseWelcome(welcome); err == nil && w.Deltas {
		tail[0] = 0
	}
	return welcome
}

// Spawn creates an object.
type Spawn struct {
	ID     uint32
	Owner  int32 // 0 is the host
	Prefab string
	world.Pose
}

// ParseSpawn reads a Spawn.
func ParseSpawn(msg []byte) (Spawn, error) {
	r := open("spawn", TypeSpawn, msg)
	s := Spawn{ID: r.u32("id"), Owner: int32(r.u32("owner")), Prefab: r.str("prefab")}
	readPose(&s.Pose, r.take("pose", poseSize))
	return s, r.err
}

// Append appends the message.
func (s Spawn) Append(dst []byte) []byte {
	dst = le.AppendUint32(le.AppendUint32(append(dst, TypeSpawn), s.ID), uint32(s.Owner))
	return appendPose(appendString(dst, s.Prefab), &s.Pose)
}

// Despawn removes an object of any class.
type Despawn struct{ ID uint32 }

// ParseDespawn reads a Despawn.
func ParseDespawn(msg []byte) (Despawn, error) {
	r := open("despawn", TypeDespawn, msg)
	d := Despawn{ID: r.u32("id")}
	return d, r.err
}

// Append appends the message.
func (d Despawn) Append(dst []byte) []byte { return le.AppendUint32(append(dst, TypeDespawn), d.ID) }

// Owner gives an object to a client, or to the host. Clients clear the object's keys.
type Owner struct {
	ID    uint32
	Owner int32
}

// ParseOwner reads an Owner.
func ParseOwner(msg []byte) (Owner, error) {
	r := open("owner", TypeOwner, msg)
	o := Owner{ID: r.u32("id"), Owner: int32(r.u32("owner"))}
	return o, r.err
}

// Append appends the message.
func (o Owner) Append(dst []byte) []byte {
	return le.AppendUint32(le.AppendUint32(append(dst, TypeOwner), o.ID), uint32(o.Owner))
}

// Custom is a message of the game or of one of the engine's subsystems.
type Custom struct {
	Sub     uint8
	Payload []byte
}

// ParseCustom reads a Custom. The payload borrows msg.
func ParseCustom(msg []byte) (Custom, error) {
	r := open("custom", TypeCustom, msg)
	c := Custom{Sub: r.u8("sub-id")}
	c.Payload = r.rest()
	return c, r.err
}

// Append appends the message.
func (c Custom) Append(dst []byte) []byte {
	return append(append(dst, TypeCustom, c.Sub), c.Payload...)
}

// ParseHide reads a Hide, which hides an object until a record newer than tick arrives.
func ParseHide(msg []byte) (id, tick uint32, err error) {
	r := open("hide", TypeHide, msg)
	id, tick = r.id("id"), r.u32("tick")
	return id, tick, r.err
}

// WithoutLoss returns a copy of a Link that reports no loss, and any other message as it is.
func WithoutLoss(msg []byte) []byte {
	if len(msg) < 2 || msg[0] != TypeLink {
		return msg
	}
	return append([]byte{TypeLink, 0}, msg[2:]...)
}
