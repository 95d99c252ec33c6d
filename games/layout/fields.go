package layout

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	namePattern      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	conditionPattern = regexp.MustCompile(`^(not +)?(\w+)\.(\d{1,2})$`)
)

// fieldCompiler compiles one list of fields.
type fieldCompiler struct {
	*compiler
	program
	allowed []role
	key     string // of the field in hand
}

// fields compiles a list whose fields may have some roles.
func (c *compiler) fields(key string, fields []Field, allowed ...role) program {
	f := fieldCompiler{compiler: c, allowed: allowed, program: program{lastMark: -1}}
	for r := range f.byRole {
		f.byRole[r] = -1
	}
	if len(fields) > MaxFields {
		c.fail(key, "has %d fields; the limit is %d", len(fields), MaxFields)
		return f.program
	}
	for i, field := range fields {
		f.key = fmt.Sprintf("%s[%d].", key, i)
		f.add(field)
	}
	return f.program
}

func (f *fieldCompiler) refuse(key, format string, args ...any) { f.fail(f.key+key, format, args...) }

func (f *fieldCompiler) add(field Field) {
	s := step{name: field.Name, narrow: f.wireType("type", field.Type), when: f.conditions("if", field.If)}
	if !namePattern.MatchString(s.name) || len(s.name) > maxNameBytes {
		f.refuse("name", "must be up to %d letters, digits and underscores, with no digit first", maxNameBytes)
	} else if f.index(s.name) >= 0 {
		f.refuse("name", "an earlier field is also called %q", s.name)
	}
	s.wide = s.narrow
	if wide := field.Wide; wide != nil {
		s.wide, s.widened = f.wireType("wide.type", wide.Type), f.conditions("wide.if", wide.If)
		if len(wide.If) == 0 {
			f.refuse("wide.if", "is missing; say which bit widens the field, such as flags.0")
		}
	}
	f.count(&s, field.Count)
	if field.Equals != nil {
		f.mark(&s, *field.Equals, field.Role)
	}
	f.role(&s, field.Role)
	f.measures(&s, field)
	if s.count > 1 && len(s.when)+len(s.widened) == 0 {
		s.skip = s.count * s.narrow.size
	}
	f.steps = append(f.steps, s)
}

// wireType stands in a type that suits every use for an unknown one, so that one mistake is reported once.
func (f *fieldCompiler) wireType(key, name string) wireType {
	i := slices.IndexFunc(wireTypes, func(t wireType) bool { return t.name == name })
	if i < 0 {
		f.refuse(key, "must be one of %s", strings.Join(Types(), ", "))
		return wireType{size: 8}
	}
	t := wireTypes[i]
	t.big = f.big
	return t
}

func (f *fieldCompiler) index(name string) int {
	return slices.IndexFunc(f.steps, func(s step) bool { return s.name == name })
}

func (s *step) oneInteger() bool { return s.count == 1 && s.narrow.integer() && s.wide.integer() }

// source returns the earlier field that another depends on, or -1.
func (f *fieldCompiler) source(key, name string) int {
	i := f.index(name)
	switch {
	case i < 0:
		f.refuse(key, "no earlier field of this list is called %q", name)
	case !f.steps[i].oneInteger():
		f.refuse(key, "%q is not a single integer", name)
	case f.steps[i].role.motion() || f.steps[i].role == roleCount:
		f.refuse(key, "nothing can depend on %q, which the relay rewrites", name)
	default:
		return i
	}
	return -1
}

func (f *fieldCompiler) conditions(key string, texts []string) (all []condition) {
	if len(texts) > MaxConditions {
		f.refuse(key, "has %d conditions; the limit is %d", len(texts), MaxConditions)
		return nil
	}
	for _, text := range texts {
		parts := conditionPattern.FindStringSubmatch(text)
		if parts == nil {
			f.refuse(key, `%q is not a condition; write a field and its bit, such as "flags.3" or "not flags.3"`, text)
			continue
		}
		bit, _ := strconv.Atoi(parts[3])
		c := condition{step: f.source(key, parts[2]), mask: 1 << bit}
		if c.step < 0 {
			continue
		}
		if source := &f.steps[c.step]; bit >= max(source.narrow.bits(), source.wide.bits()) {
			f.refuse(key, "%q has no bit %d; bits count from 0", source.name, bit)
		}
		if parts[1] == "" {
			c.want = c.mask
		}
		all = append(all, c)
	}
	return all
}

func (f *fieldCompiler) count(s *step, text string) {
	s.count, s.countFrom = 1, -1
	n, err := strconv.Atoi(text)
	switch {
	case text == "" && s.narrow.name == "bytes":
		f.refuse("count", "is missing; give the number of bytes, or the earlier field that holds it")
	case text == "":
	case namePattern.MatchString(text):
		s.count, s.countFrom = 0, f.source("count", text)
	case err != nil || n < 1 || n > maxCount:
		f.refuse("count", "must be from 1 to %d, or the name of an earlier field", maxCount)
	default:
		s.count = n
	}
}

func (f *fieldCompiler) mark(s *step, value int64, role string) {
	switch {
	case !s.oneInteger():
		f.refuse("equals", "needs a single integer")
	case !s.narrow.holds(value):
		f.refuse("equals", "%d does not fit %s", value, s.narrow.name)
	case role != "":
		f.refuse("equals", "cannot be combined with a role")
	}
	s.marked, s.mark = true, uint64(value)
	if len(s.when) == 0 {
		f.lastMark = len(f.steps)
	}
}

// rivals lists the roles that say the same thing in different ways.
var rivals = [][]role{{rolePosition, roleX}, {rolePosition, roleY}, {rolePosition, roleZ}, {roleXYZW, roleWXYZ, roleYaw}}

func (f *fieldCompiler) role(s *step, name string) {
	if name == "" {
		return
	}
	var names []string
	for _, r := range f.allowed {
		names = append(names, r.String())
	}
	i := slices.Index(names, name)
	if i < 0 {
		f.refuse("role", "the roles in this list are %s", strings.Join(names, ", "))
		return
	}
	s.role = f.allowed[i]
	for _, group := range append([][]role{{s.role}}, rivals...) {
		for _, other := range group {
			if earlier := f.byRole[other]; earlier >= 0 && slices.Contains(group, s.role) {
				f.refuse("role", "%q already has the role %s", f.steps[earlier].name, other)
				return
			}
		}
	}
	if need := s.unfitFor(s.role); need != "" {
		f.refuse("role", "%s needs %s", s.role, need)
	}
	if f.byRole[s.role] = len(f.steps); s.role.motion() {
		f.motion = append(f.motion, len(f.steps))
	}
}

// unfitFor returns what a field lacks for a role, if anything.
func (s *step) unfitFor(r role) string {
	numbers := s.narrow.class != text && s.wide.class != text
	var fit bool
	var need string
	switch r {
	case roleTick, roleCount:
		fit, need = s.oneInteger() && len(s.when)+len(s.widened) == 0, "a single integer without if or wide"
	case roleID:
		fit, need = s.oneInteger() && len(s.when) == 0, "a single integer without if"
	case rolePlayer, roleOwner:
		fit, need = s.oneInteger(), "a single integer"
	case rolePrefab:
		fit, need = s.oneInteger() || !numbers, "a single integer, a string or bytes"
	case rolePosition:
		fit, need = numbers && (s.count == 2 || s.count == 3), "numbers with a count of 2 or 3"
	case roleXYZW, roleWXYZ:
		fit, need = numbers && s.count == 4, "numbers with a count of 4"
	default:
		fit, need = numbers && s.count == 1, "a single number"
	}
	if fit {
		return ""
	}
	return need
}

// measures takes the keys that relate a value to the world.
func (f *fieldCompiler) measures(s *step, field Field) {
	s.scale, s.offset, s.turn, s.modulo = cmp.Or(field.Scale, 1), field.Offset, field.Turn, uint64(field.Modulo)
	if s.role == roleNone && field.Role != "" {
		return // the role has been refused
	}
	linear := s.role.motion() && s.role != roleYaw
	const onlyLinear = "applies only to a position or a quaternion"
	switch {
	case field.Scale != 0 && !linear:
		f.refuse("scale", onlyLinear)
	case !within(math.Abs(s.scale), 1e-12, 1e12):
		f.refuse("scale", "is out of range")
	case (s.role == roleXYZW || s.role == roleWXYZ) && s.narrow.name != "" && s.narrow.integer() && field.Scale == 0:
		f.refuse("scale", "is missing; a quaternion of integers needs one, such as 1/32767")
	}
	if s.offset != 0 && !linear {
		f.refuse("offset", onlyLinear)
	} else if !within(s.offset, -1e12, 1e12) {
		f.refuse("offset", "is out of range")
	}
	if s.role != roleYaw && s.turn != 0 {
		f.refuse("turn", "applies only to a yaw")
	} else if s.role == roleYaw && !within(s.turn, 1e-3, 1e12) {
		f.refuse("turn", "a yaw needs the value of a full turn, such as 360, 65536 or radians")
	}
	packable := s.role.motion() && s.count == 1 && s.narrow.class == unsigned && len(s.widened) == 0
	if s.modulo != 0 && (!packable || s.modulo == 1 || !s.narrow.holds(int64(s.modulo))) {
		f.refuse("modulo", "needs an x, y, z or yaw of one unsigned type, and a value from 2 up that fits it")
	}
}

// within is false for NaN.
func within(v, least, most float64) bool { return v >= least && v <= most }
