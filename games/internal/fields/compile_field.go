package fields

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	namePattern       = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	bitPattern        = regexp.MustCompile(`^(not +)?(\w+)\.(\d{1,2})$`)
	comparisonPattern = regexp.MustCompile(`^(\w+) *(==|!=) *(.+)$`)
)

func (f *scope) add(field Field) {
	s := &step{index: f.format.steps, name: field.Name, parent: f.parent, nested: f.parent != nil && (f.parent.repeated || f.parent.nested)}
	f.format.steps++
	group := len(field.Fields)+len(field.Variants) > 0
	if !group {
		s.narrow = f.wireType("type", field.Type)
	}
	s.wide, s.when = s.narrow, f.conditions("if", field.If)
	if !namePattern.MatchString(s.name) || len(s.name) > maxNameBytes {
		f.refuse("name", "must be up to %d letters, digits and underscores, with no digit first", maxNameBytes)
	} else if f.named(s.name) != nil {
		f.refuse("name", "an earlier field is also called %q", s.name)
	}
	if wide := field.Wide; wide != nil && !group {
		s.wide, s.widened = f.wireType("wide.type", wide.Type), f.conditions("wide.if", wide.If)
		if len(wide.If) == 0 {
			f.refuse("wide.if", "is missing; say which bit widens the field, such as flags.0")
		}
	}
	if f.count(s, field.Count); group {
		f.addGroup(s, field)
	} else {
		if field.Equals != nil {
			f.mark(s, *field.Equals, field.Role)
		}
		f.role(s, field.Role)
		f.measures(s, field)
	}
	f.steps = append(f.steps, s)
}

// wireType stands in a type that suits every use for an unknown one, so that one mistake is reported once.
func (f *scope) wireType(key, name string) wireType {
	t, known := typeNamed(name, f.big)
	if known {
		return t
	}
	if name == "" {
		f.refuse(key, "is missing; give a type such as u8, f32 or varint")
	} else {
		f.refuse(key, "must be %s", expectedType)
	}
	return wireType{width: 64}
}

func (l *list) named(name string) *step {
	if i := slices.IndexFunc(l.steps, func(s *step) bool { return s.name == name }); i >= 0 {
		return l.steps[i]
	}
	return nil
}

// visible returns the nearest earlier field of some name, and its list.
func (f *scope) visible(name string) (*step, *list) {
	for ; f != nil; f = f.outer {
		if s := f.named(name); s != nil && !f.amongVariants() {
			return s, f.list
		}
	}
	return nil, nil
}

// source returns the earlier field that another depends on, or nil.
func (f *scope) source(key, name string) *step {
	switch s, home := f.visible(name); {
	case s == nil:
		f.refuse(key, "no earlier field of this list is called %q", name)
	case !s.oneInteger():
		f.refuse(key, "%q is not a single integer", name)
	case s.role.motion() || s.role == Count || s.role.delimits() && home == &f.format.header:
		f.refuse(key, "nothing can depend on %q, which the relay rewrites", name)
	default:
		top := f
		for top.parent != nil {
			top = top.outer
		}
		s.source, f.format.entangled = true, f.format.entangled || home == &f.format.header && top.list == &f.format.record
		return s
	}
	return nil
}

func (f *scope) conditions(key string, texts []string) (all []condition) {
	if len(texts) > MaxConditions {
		f.refuse(key, "has %d conditions; the limit is %d", len(texts), MaxConditions)
		return nil
	}
	for _, text := range texts {
		if parts := bitPattern.FindStringSubmatch(text); parts != nil {
			bit, _ := strconv.Atoi(parts[3])
			if source := f.source(key, parts[2]); source != nil && bit >= max(source.narrow.bits(), source.wide.bits()) {
				f.refuse(key, "%q has no bit %d; bits count from 0", source.name, bit)
			} else if source != nil {
				all = append(all, condition{source.index, 1 << bit, []uint64{0}, parts[1] == ""})
			}
		} else if parts := comparisonPattern.FindStringSubmatch(text); parts == nil {
			f.refuse(key, `%q is not a condition; write one such as "flags.3", "not flags.3", "kind == 1|2" or "kind != 0"`, text)
		} else if source := f.source(key, parts[1]); source != nil {
			all = append(all, condition{source.index, math.MaxUint64, f.tags(key, source, parts[3]), parts[2] == "!="})
		}
	}
	return all
}

func (f *scope) tags(key string, source *step, text string) (tags []uint64) {
	for word := range strings.SplitSeq(text, "|") {
		word = strings.ToLower(strings.TrimSpace(word))
		base := 10
		if strings.Contains(word, "0x") {
			base = 0
		}
		tag, err := strconv.ParseInt(word, base, 64)
		if err != nil || !source.narrow.holds(tag) && !source.wide.holds(tag) || len(tags) == MaxFields {
			f.refuse(key, "%q is not one of up to %d values that %q can have", word, MaxFields, source.name)
			break
		}
		tags = append(tags, uint64(tag))
	}
	return tags
}

func (f *scope) count(s *step, text string) {
	s.count = 1
	n, err := strconv.Atoi(text)
	switch earlier, _ := f.visible(text); {
	case text == "" && s.narrow.name == "bytes":
		f.refuse("count", "is missing; give the number of bytes, or the earlier field that holds it")
	case text == "":
	case s.narrow.class == padding || s.wide.class == padding:
		f.refuse("count", "does not apply to align")
	case text == "rest" && earlier == nil:
		s.count, s.rest = 0, true
	case namePattern.MatchString(text):
		s.count, s.counter = 0, f.source("count", text)
	case err != nil || n < 1 || n > MaxCount:
		f.refuse("count", "must be from 1 to %d, the name of an earlier field, or rest", MaxCount)
	default:
		s.count = n
	}
}

func (f *scope) mark(s *step, value int64, role string) {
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
		f.lastMark = s.index
	}
}

func (f *scope) role(s *step, name string) {
	if name == "" {
		return
	}
	if names := f.allowed.names(); !slices.Contains(names, name) {
		f.refuse("role", "the roles in this list are %s", strings.Join(names, ", "))
		return
	}
	s.role = Role(slices.Index(roleNames, name))
	for _, earlier := range f.taken {
		if s.role.excludes(earlier.role) {
			f.refuse("role", "%q already has the role %s", earlier.name, earlier.role)
			return
		}
	}
	if need := s.unfitFor(s.role); need != "" {
		f.refuse("role", "%s needs %s", s.role, need)
	}
	f.taken, f.roles, f.within = append(f.taken, s), f.roles|setOf(s.role), f.within|setOf(s.role)
}

// measures takes the keys that relate a value to the world.
func (f *scope) measures(s *step, field Field) {
	s.scale, s.offset, s.turn, s.modulo = cmp.Or(field.Scale, 1), field.Offset, field.Turn, uint64(field.Modulo)
	if s.role == none && field.Role != "" {
		return // the role has been refused
	}
	turns := s.role.angle() || s.role == spin && s.turn != 0
	switch unit := s.role >= xyzw && s.role <= direction; {
	case field.Scale != 0 && turns:
		f.refuse("scale", "does not go with turn")
	case field.Scale != 0 && !s.role.motion() && s.role != Seconds:
		f.refuse("scale", "applies only to motion and to seconds")
	case !within(math.Abs(s.scale), 1e-12, 1e12):
		f.refuse("scale", "is out of range")
	case unit && s.narrow.name != "" && s.narrow.integer() && field.Scale == 0:
		f.refuse("scale", "is missing; a %s of integers needs one, such as 1/32767", strings.TrimSuffix(s.role.String(), "_wxyz"))
	}
	if s.offset != 0 && !s.role.motion() && !s.role.delimits() {
		f.refuse("offset", "applies only to motion and to a length")
	} else if !within(s.offset, -1e12, 1e12) || s.role.delimits() && s.offset != math.Trunc(s.offset) {
		f.refuse("offset", "is out of range")
	}
	switch {
	case !turns && s.turn != 0:
		f.refuse("turn", "applies only to an angle or a spin")
	case turns && !within(s.turn, 1e-3, 1e12):
		f.refuse("turn", "%s needs the value of a full turn, such as 360, 65536 or radians", strings.Replace("a "+s.role.String(), "a euler", "euler", 1))
	case turns:
		s.scale = 2 * math.Pi / s.turn
		s.offset *= s.scale
	}
	packable := s.role.motion() && s.count == 1 && s.narrow.class == unsigned && len(s.widened) == 0
	if s.modulo != 0 && (!packable || s.modulo == 1 || !s.narrow.holds(int64(s.modulo))) {
		f.refuse("modulo", "needs a single number of motion of one unsigned type, and a value from 2 up that fits it")
	}
	if s.mask = cmp.Or(field.Mask, math.MaxUint64); field.Mask != 0 && (s.role != event || s.mask>>max(s.narrow.bits(), s.wide.bits()) != 0) {
		f.refuse("mask", "needs the role event, and bits that the type has")
	}
}

// within is false for NaN.
func within(v, least, most float64) bool { return v >= least && v <= most }
