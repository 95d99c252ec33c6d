package conf

import (
	"fmt"
	"slices"
	"strings"
)

type nodeKind uint8

const (
	emptyNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

func (k nodeKind) String() string {
	return [...]string{"nothing", "a single value", "a list", "keys and values"}[k]
}

// node is a YAML value that knows where it was written. Scalars stay text, so
// that the key decides what they mean, and not YAML's guess at a type.
type node struct {
	kind     nodeKind
	name     string // its folded key, within a map
	text     string
	children []*node

	source string
	line   int
	path   string
	report *report
}

func (n *node) problem(format string, args ...any) Problem {
	return Problem{Source: n.source, Line: n.line, Key: n.path, Message: fmt.Sprintf(format, args...)}
}

func (n *node) fail(format string, args ...any) {
	*n.report = append(*n.report, n.problem(format, args...))
}

// child returns an empty node for a key of n, without adding it.
func (n *node) child(name string) *node {
	path := strings.TrimPrefix(n.path+"."+printable(name), ".")
	return &node{name: name, source: n.source, line: n.line, path: path, report: n.report}
}

// appendElement adds an empty node to a list.
func (n *node) appendElement() *node {
	e := &node{source: n.source, line: n.line, path: fmt.Sprintf("%s[%d]", n.path, len(n.children)), report: n.report}
	n.children = append(n.children, e)
	return e
}

// get returns the value of a key, or nil. It may be called on nil.
func (n *node) get(name string) *node {
	if n == nil || n.kind != mapNode {
		return nil
	}
	for _, c := range n.children {
		if c.name == name {
			return c
		}
	}
	return nil
}

// elements returns the items of a list. A map stands for a list of one.
func (n *node) elements() []*node {
	switch {
	case n != nil && n.kind == listNode:
		return n.children
	case n != nil && n.kind == mapNode:
		return []*node{n}
	}
	return nil
}

// ensure returns the value of a key, adding it if n can hold keys.
func (n *node) ensure(name string) *node {
	if c := n.get(name); c != nil {
		return c
	}
	c := n.child(name)
	if n.kind == emptyNode || n.kind == mapNode {
		n.kind, n.children = mapNode, append(n.children, c)
	}
	return c
}

// ensureFirst returns the first item of a list, adding it if there is none.
func (n *node) ensureFirst() *node {
	if items := n.elements(); len(items) > 0 {
		return items[0]
	}
	if n.kind == emptyNode {
		n.kind = listNode
	}
	return n.appendElement()
}

func (n *node) remove(name string) {
	if c := n.get(name); c != nil {
		n.children = slices.DeleteFunc(n.children, func(other *node) bool { return other == c })
	}
}

func (n *node) override(source, text string) {
	n.kind, n.text, n.children = scalarNode, text, nil
	n.source, n.line = source, 0
}
