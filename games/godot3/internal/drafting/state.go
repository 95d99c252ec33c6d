package drafting

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	wire "snaprelay/games/godot3/internal/godot3wire"
)

const (
	// State is sent for each object at least this often, and this many times.
	slowestPeriod = time.Second
	leastRounds   = 5
)

// stateRule is a call or property that looks like state.
type stateRule struct {
	node string // as a rule writes it
	args []*slot

	// The id is in the node's path, between a prefix and a suffix; or in a slot; or nowhere.
	idSegment      int // -1 if it is not in the path
	prefix, suffix string
	id             *slot
	rows           *slot // nil unless a message holds many objects
	idWord         string

	count  int // of objects
	period time.Duration
	doubt  string // why it might be an event instead
}

// findState returns nil unless a method is called again and again for the same objects.
func findState(m *method, peers map[uint32]uint32) *stateRule {
	top, lists := new(scope), make([]wire.List, len(m.samples))
	for i, s := range m.samples {
		top.message, lists[i] = append(top.message, i), s.args
	}
	r := &stateRule{args: top.shapeOf(lists, m.count, nil, 1), idWord: "id"}
	r.findNode(m.samples)
	lines := r.findID(top)

	ids := make([]string, len(lines.message))
	last, before := map[string]int{}, make([]int, len(ids))
	var gaps []time.Duration
	for i, message := range lines.message {
		s := m.samples[message]
		if ids[i] = r.idInPath(s.node); r.id != nil {
			ids[i] = idOf(r.id.values[i])
		}
		if ids[i] == strconv.FormatUint(uint64(peers[s.player]), 10) {
			r.idWord = "peer"
		}
		before[i] = -1
		if earlier, seen := last[s.node+ids[i]]; seen {
			before[i], gaps = earlier, append(gaps, s.at-m.samples[lines.message[earlier]].at)
		}
		last[s.node+ids[i]] = i
	}
	r.count = len(last)
	rounds := roundsOf(before)
	if rounds < leastRounds {
		return nil
	}
	slices.Sort(gaps)
	if r.period = gaps[len(gaps)/2]; r.period > slowestPeriod {
		return nil
	}

	if r.node = strings.Replace(r.node, "<id>", "<"+r.idWord+">", 1); r.id != nil {
		r.id.word = r.idWord
	}
	if stamp := top.first(func(c *slot) bool { return isStamp(c, rounds) }); stamp != nil {
		stamp.word = "stamp"
	}
	var total time.Duration
	for _, gap := range gaps {
		total += gap
	}
	switch {
	case !lines.nameMotion(before):
		r.doubt = "it holds no position"
	case r.rows == nil && total/time.Duration(len(gaps)) > 2*r.period:
		r.doubt = "it comes in bursts"
	}
	return r
}

// roundsOf returns the length of the longest series of lines for one object.
func roundsOf(before []int) int {
	length := make([]int, len(before))
	for i, earlier := range before {
		if length[i] = 1; earlier >= 0 {
			length[i] += length[earlier]
		}
	}
	return slices.Max(length)
}

// findID finds the slot that names the object, unless the node does, and returns the scope with a line for each object.
func (r *stateRule) findID(top *scope) *scope {
	if r.idSegment >= 0 {
		return top
	}
	if top.rows != nil {
		if r.id = top.holder.rowKey; r.id == nil {
			r.id = top.rows.first(top.rows.namesRows)
		}
		if r.id != nil {
			r.rows = top.holder
			return top.rows
		}
	}
	r.id = top.first(takesTurns)
	return top
}

// findNode writes one pattern for the nodes of all samples. The last name that varies holds the id.
func (r *stateRule) findNode(samples []sample) {
	pattern := strings.Split(samples[0].node, "/")
	names := make([]map[string]bool, len(pattern))
	for i := range names {
		names[i] = map[string]bool{}
	}
	for _, s := range samples {
		for i, name := range strings.SplitN(s.node, "/", len(pattern)) {
			names[i][name] = true
		}
	}
	r.idSegment = -1
	for i := len(pattern) - 1; i >= 0; i-- {
		_, err := strconv.ParseUint(pattern[i], 10, 64)
		switch {
		case len(names[i]) == 1 && (err != nil || r.idSegment >= 0):
		case r.idSegment >= 0:
			pattern[i] = "*"
		default:
			r.idSegment = i
			r.prefix, r.suffix = aroundNumber(slices.Collect(maps.Keys(names[i])))
			pattern[i] = r.prefix + "<id>" + r.suffix
		}
	}
	r.node = strings.Join(pattern, "/")
}

// aroundNumber returns what surrounds the number in names such as Box7 and Box12, if that is all they differ in.
func aroundNumber(names []string) (prefix, suffix string) {
	const digits = "0123456789"
	for i, name := range names {
		start := strings.IndexAny(name, digits)
		if start < 0 {
			return "", ""
		}
		p, s := name[:start], strings.TrimLeft(name[start:], digits)
		if i > 0 && (p != prefix || s != suffix) {
			return "", ""
		}
		prefix, suffix = p, s
	}
	return prefix, suffix
}

func (r *stateRule) idInPath(node string) string {
	names := strings.Split(node, "/")
	if r.idSegment < 0 || r.idSegment >= len(names) {
		return ""
	}
	return strings.TrimSuffix(strings.TrimPrefix(names[r.idSegment], r.prefix), r.suffix)
}

// objects visits the objects that a message describes, with the bytes of each.
func (r *stateRule) objects(m *wire.Message, node string, size int, visit func(id string, bytes int)) {
	switch {
	case r.idSegment >= 0:
		visit(r.idInPath(node), size)
	case r.rows != nil:
		rows, ok := followList(m.Args, r.rows.path)
		if !ok || rows.Type() != r.rows.kind {
			return
		}
		eachRow(rows, func(key, row wire.Variant) {
			if r.rows.rowKey != nil {
				visit(idOf(key), len(key.Data)+len(row.Data))
			} else if id, ok := follow(row, r.id.path); ok {
				visit(idOf(id), len(row.Data))
			}
		})
	case r.id != nil:
		if id, ok := followList(m.Args, r.id.path); ok {
			visit(idOf(id), size)
		}
	}
}
