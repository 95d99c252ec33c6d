package fields

import (
	"cmp"
	"fmt"
	"slices"
)

// Compiler collects every mistake instead of stopping at the first. A format that had one must not be used.
type Compiler struct {
	Mistakes []Mistake
	big      bool
}

// NewCompiler takes the value of byte_order.
func NewCompiler(byteOrder string) *Compiler {
	c := &Compiler{big: byteOrder == "big"}
	if !c.big && cmp.Or(byteOrder, "little") != "little" {
		c.Fail("byte_order", "must be little or big")
	}
	return c
}

// Fail notes a mistake.
func (c *Compiler) Fail(key, format string, args ...any) {
	c.Mistakes = append(c.Mistakes, Mistake{key, fmt.Sprintf(format, args...)})
}

// Snapshot compiles a message of records. Its lists have their keys after the prefix.
func (c *Compiler) Snapshot(prefix string, header, record, trailer []Field) *Format {
	f := &Format{name: prefix}
	head := c.scope(f, &f.header, nil, headerRoles)
	head.compile(prefix+"header", header)
	c.scope(f, &f.record, head, recordRoles).compile(prefix+"record", record)
	c.scope(f, &f.trailer, head, trailerRoles).compile(prefix+"trailer", trailer)
	f.seal()
	c.checkPosition(prefix+"record", &f.record)
	if len(record) == 0 {
		c.Fail(prefix+"record", "needs a field")
	}
	if len(trailer) > 0 && f.trailer.width == 0 && !f.Has(Count) {
		c.Fail(prefix+"trailer", "needs a field with the role count in the header, unless it is plain fields of a fixed size")
	}
	return f
}

// Notice compiles a message that is one list, whose fields may have some roles.
func (c *Compiler) Notice(name, key string, fields []Field, roles ...Role) *Format {
	f := &Format{name: name, record: list{lastMark: -1}}
	c.scope(f, &f.header, nil, setOf(roles...)|lengthRoles).compile(key, fields)
	f.seal()
	return f
}

func (f *Format) seal() {
	f.header.seal()
	f.record.seal()
	f.trailer.seal()
}

func (c *Compiler) checkPosition(key string, l *list) {
	if has := l.within.has; !has(position) && l.within&setOf(x, y, z) != 0 && (!has(x) || !has(y) && !has(z)) {
		c.Fail(key, "needs a whole position: the role position, or x with y or z or both")
	}
}

// scope compiles one list of fields.
type scope struct {
	*Compiler
	*list
	format  *Format
	outer   *scope // whose earlier fields this one's may depend on
	parent  *step
	depth   int
	allowed roleSet
	taken   []*step // the object's steps that have a role
	key     string  // of the field in hand
}

func (c *Compiler) scope(f *Format, l *list, outer *scope, allowed roleSet) *scope {
	l.lastMark = -1
	return &scope{Compiler: c, list: l, format: f, outer: outer, allowed: allowed}
}

func (f *scope) refuse(key, format string, args ...any) { f.Fail(f.key+key, format, args...) }

func (f *scope) compile(key string, fields []Field) {
	switch {
	case len(fields) > MaxFields:
		f.Fail(key, "has %d fields; the limit is %d", len(fields), MaxFields)
	case f.depth > maxDepth:
		f.Fail(key, "is within more than %d groups", maxDepth)
	case f.format.steps+len(fields) > maxSteps:
		f.Fail(key, "gives the message more than %d fields", maxSteps)
	default:
		before, all := slices.Clip(f.taken), slices.Clip(f.taken)
		for i, field := range fields {
			f.key = fmt.Sprintf("%s[%d].", key, i)
			if f.add(field); f.amongVariants() {
				all, f.taken = append(all, f.taken[len(before):]...), before
			} else {
				all = f.taken
			}
		}
		f.taken = all
	}
}

func (f *scope) amongVariants() bool { return f.parent != nil && f.parent.variants }

func (f *scope) addGroup(s *step, field Field) {
	key, members := "fields", field.Fields
	if s.variants = len(field.Variants) > 0; s.variants {
		key, members = "variants", field.Variants
	}
	if field.Type != "" || field.Role != "" || field.Equals != nil || field.Wide != nil || s.variants && len(field.Fields) > 0 ||
		field.Scale != 0 || field.Offset != 0 || field.Turn != 0 || field.Modulo != 0 || field.Mask != 0 {
		f.refuse(key, "goes only with name, if and count")
	}
	s.group, s.repeated = &list{}, field.Count != ""
	inner := f.scope(f.format, s.group, f, f.allowed&^messageRoles|lengthRoles)
	inner.parent, inner.depth = s, f.depth+1
	if s.repeated && f.allowed.has(smooth) {
		inner.allowed = recordRoles
	} else if s.repeated {
		inner.allowed = lengthRoles
	} else {
		inner.taken = slices.DeleteFunc(slices.Clone(f.taken), func(s *step) bool { return s.role.delimits() })
	}
	if s.variants {
		inner.allowed &^= lengthRoles
	}
	inherited := len(inner.taken)
	inner.compile(f.key+key, members)
	s.group.seal()
	if s.variants {
		s.group.ragged = slices.ContainsFunc(s.group.steps, (*step).mayEndWithinByte)
	}
	if f.nested |= s.group.nested; s.repeated {
		f.nested |= s.group.within
		f.checkPosition(f.key+key, s.group)
		return
	}
	f.within |= s.group.within
	for _, member := range inner.taken[inherited:] {
		if !member.role.delimits() {
			f.taken = append(f.taken, member)
		}
	}
}
