package calls

import (
	"strconv"
	"strings"
	"time"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
)

const (
	// mostNames is how far above a stream's node a despawned one is looked for.
	mostNames = 8
	mostFreed = 1 << 14
)

// nodes ties streams to what Godot 4's MultiplayerSpawner creates and frees. It tells only a node's name, and not its parent.
type nodes struct {
	streams map[string]map[*stream]bool // by the name of their node, of one above it, or by their id
	// freed has the names of the last patience or two, whose stragglers may still come.
	freed   [2]map[string]bool
	agingAt time.Time
}

func (n *nodes) age(now time.Time) {
	if !now.Before(n.agingAt) || len(n.freed[0]) >= mostFreed {
		n.freed, n.agingAt = [2]map[string]bool{nil, n.freed[0]}, now.Add(patience)
	}
}

func (r *roster) namesOf(s *stream) []string {
	if r.book.settings.Dialect != variant.Godot4 {
		return nil
	}
	names := strings.Split(s.key.path, "/")
	names = names[max(len(names)-mostNames, 0):]
	switch {
	case s.entity.alone != 0:
		return names
	case s.key.id.isText:
		return append(names, s.key.id.text)
	}
	return append(names, strconv.FormatInt(s.key.id.number, 10))
}

func (r *roster) enterNodes(s *stream) {
	n := &r.nodes
	for _, name := range r.namesOf(s) {
		if n.streams == nil {
			n.streams = map[string]map[*stream]bool{}
		}
		if n.streams[name] == nil {
			n.streams[name] = map[*stream]bool{}
		}
		if n.streams[name][s] = true; n.freed[0][name] || n.freed[1][name] {
			r.lives.Fragile(s.object) // a straggler, or a namesake: it is repeated only when the host repeats it
		}
	}
}

func (r *roster) leaveNodes(s *stream) {
	for _, name := range r.namesOf(s) {
		if delete(r.nodes.streams[name], s); len(r.nodes.streams[name]) == 0 {
			delete(r.nodes.streams, name)
		}
	}
}

// Spawned follows a spawner's message that creates a node.
func (r *roster) Spawned(source uint32, name string) {
	r.castChanged(source, forSpawn)
	for _, freed := range r.nodes.freed {
		delete(freed, name)
	}
	for s := range r.nodes.streams[name] {
		if s.key.source == source {
			r.table.Await(s.object, r.table.Receipt())
			r.table.Void(s.object)
		}
	}
}

// Freed follows one that removes a node. The client would log an error for each further call to it.
func (r *roster) Freed(source uint32, name string) {
	r.castChanged(source, forDespawn)
	for s := range r.nodes.streams[name] {
		if source == rpc.Server || s.key.source == source {
			r.lives.Remove(s.object)
		}
	}
	if source != rpc.Server {
		return
	}
	if r.nodes.freed[0] == nil {
		r.nodes.freed[0] = map[string]bool{}
	}
	r.nodes.freed[0][name] = true
}
