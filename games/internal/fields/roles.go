package fields

import "slices"

// Role is what a field stands for.
type Role uint8

// The roles.
const (
	none Role = iota
	Tick
	Seconds
	Count
	ID
	Player
	Owner
	Prefab
	length
	remaining
	smooth
	event
	// The roles of motion.
	position
	x
	y
	z
	xyzw
	wxyz
	smallestThree
	direction
	euler
	yaw
	pitch
	roll
	velocity
	vx
	vy
	vz
	spin
)

var roleNames = []string{
	"", "tick", "seconds", "count", "id", "player", "owner", "prefab", "length", "remaining", "smooth", "event",
	"position", "x", "y", "z", "quaternion", "quaternion_wxyz", "smallest_three", "direction", "euler", "yaw", "pitch", "roll",
	"velocity", "vx", "vy", "vz", "spin",
}

// Roles returns the words for a field's role.
func Roles() []string { return slices.Clone(roleNames[1:]) }

func (r Role) String() string { return roleNames[r] }

func (r Role) motion() bool { return r >= position }

func (r Role) angle() bool { return r >= euler && r <= roll }

func (r Role) delimits() bool { return r == length || r == remaining }

type roleSet uint32

func setOf(roles ...Role) (set roleSet) {
	for _, r := range roles {
		set |= 1 << r
	}
	return set
}

func (s roleSet) has(r Role) bool { return s&(1<<r) != 0 }

func (s roleSet) names() (names []string) {
	for r, name := range roleNames {
		if s.has(Role(r)) {
			names = append(names, name)
		}
	}
	return names
}

const (
	motionRoles  roleSet = 1<<(spin+1) - 1<<position
	lengthRoles  roleSet = 1<<length | 1<<remaining
	trailerRoles roleSet = 1<<smooth | 1<<event
	messageRoles roleSet = 1<<Tick | 1<<Seconds | 1<<Count
	headerRoles          = messageRoles | lengthRoles | trailerRoles
	recordRoles          = 1<<ID | lengthRoles | trailerRoles | motionRoles
	rotations    roleSet = 1<<xyzw | 1<<wxyz | 1<<smallestThree | 1<<direction | 1<<euler
)

// rivals lists the roles that say the same thing in different ways.
var rivals = []roleSet{
	setOf(Tick, Seconds), lengthRoles,
	setOf(position, x), setOf(position, y), setOf(position, z),
	setOf(velocity, vx), setOf(velocity, vy), setOf(velocity, vz),
	rotations | setOf(yaw), rotations | setOf(pitch), rotations | setOf(roll),
}

// excludes reports whether one object cannot have both roles.
func (r Role) excludes(other Role) bool {
	return r == other && !trailerRoles.has(r) || slices.ContainsFunc(rivals, func(s roleSet) bool { return s.has(r) && s.has(other) })
}

// unfitFor returns what a field lacks for a role, if anything.
func (s *step) unfitFor(r Role) string {
	numbers, plain := s.narrow.number() && s.wide.number(), len(s.when)+len(s.widened) == 0
	var fit bool
	var need string
	switch r {
	case Tick, Count:
		fit, need = s.oneInteger() && plain, "a single integer without if or wide"
	case Seconds:
		fit, need = numbers && s.count == 1 && plain, "a single number without if or wide"
	case ID, length, remaining:
		fit, need = s.oneInteger() && len(s.when) == 0, "a single integer without if"
	case Player, Owner, event:
		fit, need = s.oneInteger(), "a single integer"
	case Prefab:
		fit, need = s.oneInteger() || s.narrow.class == text || s.wide.class == text, "a single integer, a string or bytes"
	case position, velocity, direction:
		fit, need = numbers && (s.count == 2 || s.count == 3), "numbers with a count of 2 or 3"
	case xyzw, wxyz:
		fit, need = numbers && s.count == 4, "numbers with a count of 4"
	case smallestThree, euler:
		fit, need = numbers && s.count == 3, "numbers with a count of 3"
	case spin:
		fit, need = numbers && (s.count == 1 || s.count == 3), "a single number, or numbers with a count of 3"
	case smooth:
		fit, need = numbers, "numbers"
	default:
		fit, need = numbers && s.count == 1, "a single number"
	}
	if fit {
		return ""
	}
	return need
}
