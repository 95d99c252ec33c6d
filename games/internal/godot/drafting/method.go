package drafting

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"snaprelay/games/draft"
	"snaprelay/games/internal/evidence"
	"snaprelay/games/internal/godot/variant"
)

const (
	leastRounds = 5
	maxGaps     = 8192
	maxLives    = 1 << 18
	// together is the time within which the messages of one round arrive.
	together = 4 * time.Millisecond
)

// method is the evidence on one call or property.
type method struct {
	methodKey
	samples []call
	early   int // how many of them follow each other
	bytes   int

	nodes  string // as a pattern, without an id
	idAt   int    // which of the node's names holds the id, or -1
	idName wildcard
	args   *table
	clock  *evidence.Sample // of all the arguments' numbers
	packed *packed

	rounds                    map[lifeKey]life // by player and node
	calls, reliable, followUp int              // the last are those that came together with another on their node
	verdict
}

// watch is what was seen of the objects in a table.
type watch struct {
	sample *evidence.Sample
	// parallel leads the tables that describe the same objects, row for row. idsFrom is the same if it is a list of ids.
	parallel, idsFrom *table
	lives             map[lifeKey]life
	gaps              []time.Duration // between one object's updates
	// rowsSeen counts the updates, and returns those that follow a call which left their object out.
	rowsSeen, returns int
}

// lifeKey with no id stands for all of a player's objects.
type lifeKey struct {
	player uint32
	id     string
}

type life struct {
	first, last time.Duration
	round       int
}

// PeerID returns that of a player who joins.
func PeerID(e draft.Event) string { return strconv.FormatUint(uint64(e.ConnectData), 10) }

// ObjectKey tells apart the objects of a sample.
func ObjectKey(player uint32, name string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name))
	return h.Sum64() + uint64(player)
}

// findShape learns from the samples where the rows and the ids are.
func (m *method) findShape(peers map[string]bool, budget *evidence.Budget) {
	m.nodes, m.rounds = m.family.Pattern(), map[lifeKey]life{}
	if len(m.samples) < leastRounds {
		return
	}
	var sure bool
	m.idAt, sure = m.family.idPlace()
	if m.shapeArgs(sure); !sure && m.findID(peers) != nil {
		m.shapeArgs(true)
		m.args.id, m.idAt = m.findID(peers), -1
	}
	if m.idAt >= 0 {
		m.idName = m.family.wildcardAt(m.idAt)
	}
	m.findParallels()
	m.clock = evidence.NewSample(m.args.width, budget)
	for _, t := range m.args.tables() {
		t.sample, t.lives = evidence.NewSample(t.width, budget), map[lifeKey]life{}
		for _, leaf := range t.leaves {
			leaf.seen = nil
		}
	}
}

func (m *method) shapeArgs(single bool) {
	lists := make([][]value, len(m.samples))
	for i, s := range m.samples {
		lists[i] = valuesOf(s.args, i)
	}
	m.args = &table{single: single}
	m.args.items = m.args.shapeLists(lists, m.count, 0)
}

// findID returns the argument that names the object, in a call that is made for each.
func (m *method) findID(peers map[string]bool) (id *shape) {
	most := 0
	for _, leaf := range m.args.leaves {
		column := slices.DeleteFunc(slices.Clone(leaf.seen), func(v value) bool {
			return v.message >= m.early || m.samples[v.message].player != m.samples[0].player
		})
		n := turns(column)
		if n == 0 && all(leaf.seen, func(v value) bool { return peers[v.id()] }) {
			n = 1
		}
		if n > most {
			id, most = leaf, n
		}
	}
	return id
}

// findParallels ties each table without ids to the first list of ids that is always as long.
func (m *method) findParallels() {
	lengths := map[*table][]int{}
	for _, s := range m.samples[:m.early] {
		m.args.readCall(s.args)
		for _, t := range m.args.inner {
			lengths[t] = append(lengths[t], len(t.lines))
		}
	}
	for _, t := range m.args.inner {
		for _, first := range m.args.inner {
			if t.parallel == nil && t.id == nil && first.onlyIDs() && slices.Equal(lengths[t], lengths[first]) {
				t.idsFrom, t.parallel = first, first
			}
		}
		for _, first := range m.args.inner {
			if t.parallel == nil && t.id == nil && first.id == nil && slices.Equal(lengths[t], lengths[first]) {
				t.parallel = first
			}
		}
		t.parallel = cmp.Or(t.parallel, t)
	}
}

func (t *table) onlyIDs() bool { return len(t.items) == 1 && t.id == t.items[0] }

// observe shows the tables a call.
func (m *method) observe(c call, livesKept *int) {
	if m.args.readCall(c.args); m.packed != nil {
		m.packed.observe(c)
	}
	if names := strings.Split(c.node, "/"); m.idAt >= 0 && m.idAt < len(names) {
		m.args.lines[0].id = m.idName.idIn(names[m.idAt])
	}
	onNode := lifeKey{c.player, c.node}
	round, seen := m.rounds[onNode]
	if m.calls++; seen && c.at-round.last < together {
		m.followUp++
	}
	if c.reliable {
		m.reliable++
	}
	keep(m.rounds, onNode, c.at, round.round+1, livesKept)

	top := m.args.lines[0]
	m.clock.Add(ObjectKey(c.player, c.node+"/"+top.id), c.at, top.numbers)
	for _, leaf := range m.args.leaves {
		if leaf.column >= 0 && leaf.kind == variant.Int {
			top.numbers[leaf.column] = 0 // a stamp would hide that the object rests
		}
	}
	for _, t := range m.args.tables() {
		keep(t.lives, lifeKey{player: c.player}, c.at, 0, livesKept)
		for _, l := range t.lines {
			t.sample.Add(ObjectKey(c.player, c.node+"/"+l.id), c.at, l.numbers)
			key := lifeKey{c.player, cmp.Or(l.id, "-")}
			if before, known := t.lives[key]; known {
				if t.rowsSeen++; before.round < round.round {
					t.returns++
				}
				if len(t.gaps) < maxGaps {
					t.gaps = append(t.gaps, c.at-before.last)
				}
			}
			keep(t.lives, key, c.at, round.round+1, livesKept)
		}
	}
}

func keep(lives map[lifeKey]life, key lifeKey, at time.Duration, round int, kept *int) {
	if known, ok := lives[key]; ok {
		lives[key] = life{known.first, at, round}
	} else if *kept < maxLives {
		lives[key], *kept = life{at, at, round}, *kept+1
	}
}
