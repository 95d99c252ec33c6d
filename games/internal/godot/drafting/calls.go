// Package drafting finds the state among the recorded calls of a game in Godot 3 or Godot 4, and drafts the rules for it.
package drafting

import (
	"iter"
	"regexp"
	"strings"
	"time"

	"snaprelay/games/draft"
	"snaprelay/games/internal/evidence"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

const (
	// unreliableChannel is where Godot 3 puts unreliable calls, which arrive flagged reliable if they are large.
	unreliableChannel = 2

	// MostFollowed is how many players stand for all.
	MostFollowed = 8
	// NumbersBudget is what the samples of a recording's motion may keep together.
	NumbersBudget = 8 << 20

	maxMethods    = 1024
	samplesBudget = 32 << 20 // bytes
	// A method's first calls are kept up to a number and a size, and then ever fewer.
	earlySamples, earlyBytes = 4096, 256 << 10
	leastSamples             = 8 // however large they are
	largestSample            = 1 << 20
	sampleEntryCost          = 64
)

var callee = regexp.MustCompile(`^([A-Za-z_][A-Za-z0-9_]{0,99}|#[0-9]+)$`)

// Calls reads the calls in one recording.
type Calls struct {
	dialect  variant.Dialect
	paths    map[[2]uint32]*rpc.Paths // by player and kind of event
	followed map[uint32]bool
	peers    map[string]bool // the ids of those players

	families Families
	methods  []*method // that the host calls, in the order of first use
	byKey    map[methodKey]*method
	kept     int // bytes of samples
	numbers  evidence.Budget
	lives    int     // that are kept
	units    float64 // to a metre, as last drafted
}

// methodKey tells apart calls that need a rule each.
type methodKey struct {
	command rpc.Command
	name    string
	count   int
	family  *Family
}

// call is one from the host.
type call struct {
	player   uint32
	at       time.Duration
	node     string
	args     variant.List
	reliable bool
}

// NewCalls starts on a recording.
func NewCalls(d variant.Dialect) *Calls {
	return &Calls{
		dialect: d, paths: map[[2]uint32]*rpc.Paths{}, followed: map[uint32]bool{}, peers: map[string]bool{},
		byKey: map[methodKey]*method{}, numbers: NumbersBudget,
	}
}

// Parse is shown every event in turn. It returns a message, and its node if it is a call or set on a known one.
func (c *Calls) Parse(e draft.Event) (m rpc.Message, node string, ok bool) {
	switch {
	case e.Kind == draft.Joined && len(c.followed) < MostFollowed:
		c.followed[e.Player], c.peers[PeerID(e)] = true, true
	case e.Kind == draft.Left:
		delete(c.paths, [2]uint32{e.Player, uint32(draft.FromHost)})
		delete(c.paths, [2]uint32{e.Player, uint32(draft.FromPlayer)})
	}
	m, err := rpc.Read(c.dialect, e.Message)
	isCall := m.Command == rpc.Call || m.Command == rpc.Set
	if err != nil || isCall && m.ParseArgs(e.Message.Data) != nil {
		return m, "", false
	}
	side := [2]uint32{e.Player, uint32(e.Kind)}
	if c.paths[side] == nil {
		c.paths[side] = new(rpc.Paths)
	}
	if c.paths[side].Learn(&m) == nil && isCall {
		node, _ = c.paths[side].Node(&m)
	}
	return m, node, true
}

// Study sorts the nodes, finds the shape of each method's arguments, and then watches their numbers.
func (c *Calls) Study(recording iter.Seq[draft.Event]) {
	c.each(recording, func(m *rpc.Message, one call) { c.families.Add(useOf(m), one.node) })
	if len(c.families.byStem) == 0 {
		return
	}
	c.each(recording, c.sample)
	for _, m := range c.methods {
		m.findShape(c.peers, &c.numbers)
	}
	c.findPacked()
	c.each(recording, func(m *rpc.Message, one call) {
		if known := c.byKey[c.keyOf(m, one.node)]; known != nil && known.args != nil {
			known.observe(one, &c.lives)
		}
	})
	c.judge()
}

// each visits the host's calls to the players that are followed.
func (c *Calls) each(recording iter.Seq[draft.Event], visit func(*rpc.Message, call)) {
	for e := range recording {
		if m, node, _ := c.Parse(e); node != "" && e.Kind == draft.FromHost && c.followed[e.Player] {
			bySize := c.dialect == variant.Godot3 && e.Message.Channel == unreliableChannel
			visit(&m, call{e.Player, e.At, node, m.Args, e.Message.Delivery == world.Reliable && !bySize})
		}
	}
	clear(c.paths)
}

// useOf is what the nodes of a family have in common. In Godot 4 a number means a method only within one script.
func useOf(m *rpc.Message) string {
	use := []byte(m.Command.String() + m.Callee() + "(")
	for _, v := range m.Args.All() {
		if t := v.Type(); m.Dialect == variant.Godot4 && t != variant.Int && t != variant.Real && t != variant.Nil {
			use = append(use, byte(t))
		} else {
			use = append(use, '_')
		}
	}
	return string(use[:min(len(use), maxNameBytes)])
}

func (c *Calls) keyOf(m *rpc.Message, node string) methodKey {
	return methodKey{m.Command, m.Callee(), m.Count, c.families.Of(useOf(m), node)}
}

func (c *Calls) sample(m *rpc.Message, one call) {
	key, cost := c.keyOf(m, one.node), len(m.Rest)+sampleEntryCost
	if key.family == nil || c.kept > samplesBudget || cost > largestSample {
		return
	}
	known := c.byKey[key]
	if known == nil {
		if len(c.methods) == maxMethods || !callee.MatchString(key.name) {
			return
		}
		known = &method{methodKey: key}
		c.byKey[key], c.methods = known, append(c.methods, known)
	}
	n := len(known.samples)
	if n < leastSamples || n < earlySamples && known.bytes < earlyBytes {
		known.early++
	} else if last := known.samples[n-1].at; one.at < last+max(time.Second/2, last/16) {
		return
	}
	known.samples = append(known.samples, one)
	known.bytes, c.kept = known.bytes+cost, c.kept+cost
}

// Objects names what a call is about, each with its share of the message's bytes.
func (c *Calls) Objects(e draft.Event, m *rpc.Message, node string, object func(name string, bytes int)) {
	size := len(e.Message.Data)
	if known := c.byKey[c.keyOf(m, node)]; known != nil && known.isState() && e.Kind == draft.FromHost {
		known.args.readCall(m.Args)
		for _, t := range known.subjects {
			for _, l := range t.lines {
				if t == known.args {
					l.bytes = size
				}
				if t.isRow || t.id != nil {
					object(strings.TrimSpace(node+" "+t.name)+" id "+l.id, l.bytes)
					size -= l.bytes
				}
			}
		}
	}
	if size > 0 {
		object(node, size)
	}
}

// Nodes returns a pattern for the nodes on which the host makes a call like this one, or else the node itself.
func (c *Calls) Nodes(m *rpc.Message, node string) string {
	if known := c.byKey[c.keyOf(m, node)]; known != nil {
		return known.nodes
	}
	return node
}
