package calls

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// nodePattern matches node paths, one name at a time.
type nodePattern struct {
	names []namePattern
	word  word // wordID or wordPeer if the path holds the object's id
}

type namePattern struct {
	prefix, suffix string
	wild, isID     bool
}

var wildcard = regexp.MustCompile(`\*|<[^>]*>?`)

func parseNode(text string) (p nodePattern, err error) {
	for name := range strings.SplitSeq(strings.TrimPrefix(text, "/root/"), "/") {
		fixed, mark := wildcard.Split(name, -1), wildcard.FindString(name)
		switch {
		case name == "":
			return p, errors.New("is not a path from the root, such as Main/World")
		case len(fixed) > 2:
			return p, fmt.Errorf("has two wildcards in the name %q", name)
		case mark == "":
			p.names = append(p.names, namePattern{prefix: name})
			continue
		case mark != "*" && p.word != wordAny:
			return p, errors.New("has two ids")
		case mark == "<id>":
			p.word = wordID
		case mark == "<peer>":
			p.word = wordPeer
		case mark != "*":
			return p, fmt.Errorf("has %q; the wildcards are *, <id> and <peer>", mark)
		}
		p.names = append(p.names, namePattern{fixed[0], fixed[1], true, mark != "*"})
	}
	return p, nil
}

// match returns the part of a path that is the id.
func (p *nodePattern) match(path string) (id string, ok bool) {
	for i, want := range p.names {
		name, rest, more := strings.Cut(path, "/")
		name, starts := strings.CutPrefix(name, want.prefix)
		name, ends := strings.CutSuffix(name, want.suffix)
		if more != (i < len(p.names)-1) || !starts || !ends || name != "" && !want.wild {
			return "", false
		}
		if path = rest; want.isID {
			id = name
		}
	}
	return id, true
}
