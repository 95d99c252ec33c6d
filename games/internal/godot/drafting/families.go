package drafting

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	maxFamilies = 4096
	// leastSiblings is how many names must be used alike to stand for any name.
	leastSiblings = 3
	maxNames      = 8 // that are kept of one place in a path
	digits        = "0123456789"
)

var plainPath = regexp.MustCompile(`^[^*?<>/\pC]+(/[^*?<>/\pC]+)*$`)

// Families sorts nodes into kinds by their paths, and by a use that is the same for all of a kind.
// Every node is added before any is looked up. The zero value is empty.
type Families struct {
	byStem map[[2]string]*Family // by use, and path without its digits
	sorted bool
}

// Family is a kind of node.
type Family struct {
	names [][]string // some that were seen, at each place in the path
}

func stemOf(path string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, path)
}

// Add notes a node, unless no pattern could name it.
func (fs *Families) Add(use, path string) {
	key := [2]string{use, stemOf(path)}
	f := fs.byStem[key]
	if len(path) > maxNameBytes || f == nil && (len(fs.byStem) >= maxFamilies || !plainPath.MatchString(path)) {
		return
	}
	names := strings.Split(path, "/")
	if f == nil {
		if fs.byStem == nil {
			fs.byStem = map[[2]string]*Family{}
		}
		f = &Family{names: make([][]string, len(names))}
		fs.byStem[key] = f
	}
	for i, name := range names {
		f.addName(i, name)
	}
}

func (f *Family) addName(i int, name string) {
	if len(f.names[i]) < maxNames && !slices.Contains(f.names[i], name) {
		f.names[i] = append(f.names[i], name)
	}
}

// Of returns the family of a node, or nil.
func (fs *Families) Of(use, path string) *Family {
	if !fs.sorted {
		fs.sorted = true
		fs.joinSiblings()
	}
	return fs.byStem[[2]string{use, stemOf(path)}]
}

// joinSiblings makes one family of those that differ in a single name, as when nodes are named after players.
func (fs *Families) joinSiblings() {
	keys := slices.SortedFunc(maps.Keys(fs.byStem), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	around := func(key [2]string, i int) [2]string {
		stems := strings.Split(key[1], "/")
		stems[i] = "*"
		return [2]string{key[0], strings.Join(stems, "/")}
	}
	siblings := map[[2]string][][2]string{}
	for _, key := range keys {
		for i := range fs.byStem[key].names {
			siblings[around(key, i)] = append(siblings[around(key, i)], key)
		}
	}
	for _, key := range keys {
		f := fs.byStem[key]
		for i := len(f.names) - 1; i > 0; i-- {
			if alike := siblings[around(key, i)]; len(alike) >= leastSiblings {
				fs.byStem[key] = fs.byStem[alike[0]]
				for j, names := range f.names {
					for _, name := range names {
						fs.byStem[key].addName(j, name)
					}
				}
				break
			}
		}
	}
}

// wildcard is a name with a part that may be anything.
type wildcard struct {
	prefix, suffix string
	wild           bool
}

// wildcardAt is wild where names differ, or end in a number as those of a series do.
func (f *Family) wildcardAt(i int) (w wildcard) {
	names := f.names[i]
	if len(names) == 1 {
		prefix := strings.TrimRight(names[0], digits)
		return wildcard{prefix: prefix, wild: prefix != names[0]}
	}
	for j, name := range names {
		end := strings.LastIndexAny(name, digits) + 1
		around := wildcard{strings.TrimRight(name[:end], digits), name[end:], true}
		if end == 0 {
			around = wildcard{name, "", true} // the first of Box, Box2 and Box3
		}
		if j > 0 && around != w {
			return wildcard{wild: true}
		}
		w = around
	}
	return w
}

// Pattern returns a pattern for the family's paths, with a * for each part that may differ.
func (f *Family) Pattern() string { return f.pattern(-1, "") }

func (f *Family) pattern(idAt int, idWord string) string {
	names := make([]string, len(f.names))
	for i := range names {
		switch w := f.wildcardAt(i); {
		case i == idAt:
			names[i] = w.prefix + "<" + idWord + ">" + w.suffix
		case w.wild:
			names[i] = w.prefix + "*" + w.suffix
		default:
			names[i] = w.prefix
		}
	}
	return strings.Join(names, "/")
}

// idPlace returns which name holds the id, or -1. It is sure if that name was seen to differ, or is a number alone.
func (f *Family) idPlace() (at int, sure bool) {
	at = -1
	for i := len(f.names) - 1; i >= 0; i-- {
		w := f.wildcardAt(i)
		if len(f.names[i]) > 1 || w.wild && w.prefix == "" {
			return i, true
		}
		if w.wild && i > 0 {
			at = max(at, i)
		}
	}
	return at, false
}

// idIn returns the part of a name that the wildcard stands for.
func (w wildcard) idIn(name string) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(name, w.prefix), w.suffix), name)
}
