// Package drafting finds the state among a Godot 3 game's recorded calls, and drafts the rules for it.
package drafting

import (
	"iter"
	"regexp"
	"strings"
	"time"

	"snaprelay/games/draft"
	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/world"
)

const (
	// unreliableChannel is where Godot puts unreliable calls, which arrive flagged reliable if they are large.
	unreliableChannel = 2

	maxFollowed     = 8 // players
	maxNameBytes    = 200
	maxMethods      = 1024
	methodBudget    = 2 << 20 // bytes of samples
	samplesBudget   = 64 << 20
	leastSamples    = 8 // of a method, however large they are
	sampleEntryCost = 64
)

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)

// reader reads Godot 3's high-level multiplayer API.
type reader struct {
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

// NewReader returns a reader for one recording.
func NewReader() draft.Reader {
	return &reader{paths: map[[2]uint32]*wire.Paths{}, peers: map[uint32]uint32{}, byKey: map[methodKey]*method{}, lives: lives{}}
}

// Study samples the host's calls and finds the state among them, so that Read can name the objects in it.
func (r *reader) Study(recording iter.Seq[draft.Event]) {
	for e := range recording {
		if m, node, ok := r.parse(e); ok && node != "" && e.Kind == draft.FromHost {
			r.sample(e, &m, node)
		}
	}
	clear(r.paths)
	for _, m := range r.methods {
		if m.unreliable {
			m.state = findState(m, r.peers)
		}
	}
}

// parse returns a message, and its node if it is a call or set on a known one.
func (r *reader) parse(e draft.Event) (m wire.Message, node string, ok bool) {
	switch {
	case e.Kind == draft.Joined && len(r.peers) < maxFollowed:
		r.peers[e.Player] = e.ConnectData
	case e.Kind == draft.Left:
		delete(r.paths, [2]uint32{e.Player, uint32(draft.FromHost)})
		delete(r.paths, [2]uint32{e.Player, uint32(draft.FromPlayer)})
	}
	m, err := wire.Parse(e.Message.Data)
	if err != nil || e.Message.Channel == wire.SystemChannel {
		return m, "", false
	}
	side := [2]uint32{e.Player, uint32(e.Kind)}
	if r.paths[side] == nil {
		r.paths[side] = new(wire.Paths)
	}
	if r.paths[side].Learn(&m) == nil && (m.Command == wire.Call || m.Command == wire.Set) {
		node, _ = r.paths[side].Node(&m)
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
func (r *reader) sample(e draft.Event, m *wire.Message, node string) {
	if _, followed := r.peers[e.Player]; !followed || len(node) > maxNameBytes || strings.ContainsAny(node, "*<>") {
		return
	}
	key := keyOf(e.Message, m, node)
	known := r.byKey[key]
	if known == nil {
		if len(r.methods) == maxMethods || !identifier.Match(m.Name) || r.kept > samplesBudget {
			return
		}
		known = &method{methodKey: key}
		r.byKey[key], r.methods = known, append(r.methods, known)
	} else if known.full || key.unreliable && known.samples[0].player != e.Player {
		return
	}
	cost := len(e.Message.Data) + sampleEntryCost
	known.samples = append(known.samples, sample{e.Player, e.At, node, m.Args})
	known.bytes, r.kept = known.bytes+cost, r.kept+cost
	known.full = r.kept > samplesBudget || known.bytes > methodBudget && len(known.samples) >= leastSamples
}

func (r *reader) Read(e draft.Event, object func(string, int)) draft.Meaning {
	m, node, ok := r.parse(e)
	if !ok {
		if _, err := wire.ParseNotice(e.Message.Data); err == nil && e.Message.Channel == wire.SystemChannel {
			return draft.Meaning{Type: "peer joined or left"}
		}
		return draft.Meaning{}
	}
	is := draft.Meaning{Type: m.Command.String(), Method: string(m.Name), Telling: node != ""}
	if node == "" {
		return is
	}
	size := len(e.Message.Data)
	if known := r.byKey[keyOf(e.Message, &m, node)]; known != nil && known.state != nil && e.Kind == draft.FromHost {
		_, followed := r.peers[e.Player]
		known.state.objects(&m, node, size, func(id string, bytes int) {
			if followed {
				r.lives.see(known.state.node, e, id)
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
