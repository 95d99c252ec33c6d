package keys

import (
	"fmt"
	"slices"
	"strconv"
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

// Node is a YAML value that knows where it was written. Scalars stay text, so
// that the key decides what they mean, and not YAML's guess at a type.
type Node struct {
	kind     nodeKind
	name     string // its folded key, within a map
	text     string
	children []*Node

	source string
	line   int
	path   string
	report *report
}

// Name is the node's key in a map, folded.
func (n *Node) Name() string { return n.name }

// Path is the node's place in the config, such as listen[0].shaping.rate.
func (n *Node) Path() string { return n.path }

// IsValue reports whether the node is a single value.
func (n *Node) IsValue() bool { return n.kind == scalarNode }

// Text is a single value as it was written.
func (n *Node) Text() string { return n.text }

// Children are the values of a map, or the items of a list.
func (n *Node) Children() []*Node { return n.children }

// Problem describes something about the node, without reporting it.
func (n *Node) Problem(format string, args ...any) Problem {
	return Problem{Source: n.source, Line: n.line, Key: n.path, Message: fmt.Sprintf(format, args...)}
}

// Fail reports a problem, which makes the config invalid.
func (n *Node) Fail(format string, args ...any) {
	*n.report = append(*n.report, n.Problem(format, args...))
}

// child returns an empty node for a key of n, without adding it.
func (n *Node) child(name string) *Node {
	path := strings.TrimPrefix(n.path+"."+Printable(name), ".")
	return &Node{name: name, source: n.source, line: n.line, path: path, report: n.report}
}

// appendElement adds an empty node to a list.
func (n *Node) appendElement() *Node {
	e := &Node{source: n.source, line: n.line, path: fmt.Sprintf("%s[%d]", n.path, len(n.children)), report: n.report}
	n.children = append(n.children, e)
	return e
}

// Get returns the value of a key, or nil. It may be called on nil.
func (n *Node) Get(name string) *Node {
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

// Elements returns the items of a list. A map stands for a list of one.
func (n *Node) Elements() []*Node {
	switch {
	case n != nil && n.kind == listNode:
		return n.children
	case n != nil && n.kind == mapNode:
		return []*Node{n}
	}
	return nil
}

// Ensure returns the value of a key, adding it if n can hold keys.
func (n *Node) Ensure(name string) *Node {
	if c := n.Get(name); c != nil {
		return c
	}
	c := n.child(name)
	if n.kind == emptyNode || n.kind == mapNode {
		n.kind, n.children = mapNode, append(n.children, c)
	}
	return c
}

// EnsureFirst returns the first item of a list, adding it if there is none.
func (n *Node) EnsureFirst() *Node {
	if items := n.Elements(); len(items) > 0 {
		return items[0]
	}
	if n.kind == emptyNode {
		n.kind = listNode
	}
	return n.appendElement()
}

// Remove takes a key out of a map. It may be called on nil.
func (n *Node) Remove(name string) {
	if c := n.Get(name); c != nil {
		n.children = slices.DeleteFunc(n.children, func(other *Node) bool { return other == c })
	}
}

// Override replaces the node with a single value from another source.
func (n *Node) Override(source, text string) {
	n.kind, n.text, n.children = scalarNode, text, nil
	n.source, n.line = source, 0
}

// Descend returns the node at a path such as record[2].type. One that was not written has its parent's line.
func (n *Node) Descend(path string) *Node {
	for part := range strings.SplitSeq(path, ".") {
		name, index, indexed := strings.Cut(part, "[")
		if c := n.Get(name); c != nil {
			n = c
		} else {
			n = n.child(name)
		}
		if i, err := strconv.Atoi(strings.TrimSuffix(index, "]")); indexed && err == nil && i < len(n.Elements()) {
			n = n.Elements()[i]
		}
	}
	return n
}
