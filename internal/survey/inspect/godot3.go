package inspect

import (
	"regexp"
	"strings"
	"time"

	wire "snaprelay/games/godot3/godot3wire"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

const (
	// unreliableChannel is where Godot puts unreliable calls, which arrive flagged reliable if they are large.
	unreliableChannel = 2

	maxMethods      = 1024
	methodBudget    = 2 << 20 // bytes of samples
	samplesBudget   = 64 << 20
	leastSamples    = 8 // of a method, however large they are
	sampleEntryCost = 64
)

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

// godot3 reads Godot 3's high-level multiplayer API.
type godot3 struct {
	paths   map[[2]uint32]*wire.Paths // by player and entry kind
	peers   map[uint32]uint32         // of the first players
	methods []*method                 // that the host calls, in the order of first use
	byKey   map[methodKey]*method
	kept    int // bytes of samples
	lives   lives
}

// methodKey tells apart calls that need a rule each.
type methodKey struct {
	command    wire.Command
	name       string
	count      int
	family     string // the node's parent, with its numbers left out
	unreliable bool
}

// method is the evidence on one call or property.
type method struct {
	methodKey
	samples []sample
	bytes   int
	full    bool
	state   *stateRule // nil unless it looks like state
}

type sample struct {
	player uint32
	at     time.Duration
	node   string
	args   wire.List
}

func newGodot3() *godot3 {
	return &godot3{paths: map[[2]uint32]*wire.Paths{}, peers: map[uint32]uint32{}, byKey: map[methodKey]*method{}, lives: lives{}}
}

func (*godot3) flushesEachMessage() bool { return true }

// study samples the host's calls and finds the state among them, so that read can name the objects in it.
func (g *godot3) study(src source) error {
	_, err := src.each(func(e recording.Entry) error {
		if m, node, ok := g.parse(e); ok && node != "" && e.Kind == recording.FromHost {
			g.sample(e, &m, node)
		}
		return nil
	})
	clear(g.paths)
	for _, m := range g.methods {
		if m.unreliable {
			m.state = findState(m, g.peers)
		}
	}
	return err
}

// parse returns a message, and its node if it is a call or set on a known one.
func (g *godot3) parse(e recording.Entry) (m wire.Message, node string, ok bool) {
	switch {
	case e.Kind == recording.Joined && len(g.peers) < maxReplayed:
		g.peers[e.Player] = e.Hello.Data
	case isParting(e):
		delete(g.paths, [2]uint32{e.Player, uint32(recording.FromHost)})
		delete(g.paths, [2]uint32{e.Player, uint32(recording.FromPlayer)})
	}
	m, err := wire.Parse(e.Message.Data)
	if err != nil || e.Message.Channel == wire.SystemChannel {
		return m, "", false
	}
	side := [2]uint32{e.Player, uint32(e.Kind)}
	if g.paths[side] == nil {
		g.paths[side] = new(wire.Paths)
	}
	if g.paths[side].Learn(&m) == nil && (m.Command == wire.Call || m.Command == wire.Set) {
		node, _ = g.paths[side].Node(&m)
	}
	return m, node, true
}

func keyOf(carrier world.Message, m *wire.Message, node string) methodKey {
	parent := node[:max(strings.LastIndexByte(node, '/'), 0)]
	return methodKey{
		command: m.Command, name: string(m.Name), count: m.Count, family: strings.Map(withoutDigit, parent),
		unreliable: carrier.Delivery != world.Reliable || carrier.Channel == unreliableChannel,
	}
}

func withoutDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// sample keeps the first uses of each method: of an unreliable one toward a single player, so that they form a series.
func (g *godot3) sample(e recording.Entry, m *wire.Message, node string) {
	if _, followed := g.peers[e.Player]; !followed || len(node) > maxNameBytes || strings.ContainsAny(node, "*<>") {
		return
	}
	key := keyOf(e.Message, m, node)
	known := g.byKey[key]
	if known == nil {
		if len(g.methods) == maxMethods || !identifier.Match(m.Name) || g.kept > samplesBudget {
			return
		}
		known = &method{methodKey: key}
		g.byKey[key], g.methods = known, append(g.methods, known)
	} else if known.full || key.unreliable && known.samples[0].player != e.Player {
		return
	}
	cost := len(e.Message.Data) + sampleEntryCost
	known.samples = append(known.samples, sample{e.Player, e.At, node, m.Args})
	known.bytes, g.kept = known.bytes+cost, g.kept+cost
	known.full = g.kept > samplesBudget || known.bytes > methodBudget && len(known.samples) >= leastSamples
}

func (g *godot3) read(e recording.Entry, object func(string, int)) meaning {
	m, node, ok := g.parse(e)
	if !ok {
		if _, err := wire.ParseNotice(e.Message.Data); err == nil && e.Message.Channel == wire.SystemChannel {
			return meaning{kind: "peer joined or left"}
		}
		return meaning{}
	}
	is := meaning{kind: m.Command.String(), method: string(m.Name), telling: node != ""}
	if node == "" {
		return is
	}
	size := len(e.Message.Data)
	if known := g.byKey[keyOf(e.Message, &m, node)]; known != nil && known.state != nil && e.Kind == recording.FromHost {
		_, followed := g.peers[e.Player]
		known.state.objects(&m, node, size, func(id string, bytes int) {
			if followed {
				g.lives.see(known.state.node, e, id)
			}
			if known.state.id != nil {
				object(node+" id "+id, bytes)
				size -= bytes
			}
		})
	}
	if size > 0 {
		object(node, size)
	}
	return is
}
