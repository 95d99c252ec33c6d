package calls

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

const (
	// unreliableChannel is where Godot 3 sends unreliable messages, unless the game chooses a channel.
	unreliableChannel = 2
	// mostUnfragmented is a little below the size at which ENet fragments a message, and so makes it reliable.
	mostUnfragmented = 1200
)

// reader finds the rule for each message of one direction of a connection.
type reader struct {
	book    *Book
	paths   rpc.Paths
	self    uint32 // the player's peer id, once it is known
	ownName string

	// Of the last message:
	message      rpc.Message
	rule         *rule // nil if there is none
	path, nodeID string
	matcher
}

// Greet implements games.Greeter. A client's connect data is its peer id.
func (r *reader) Greet(data uint32) {
	r.self, r.ownName = data, strings.ReplaceAll(r.book.settings.OwnNode, "{id}", strconv.FormatUint(uint64(data), 10))
}

// open reads a message as far as its arguments.
func (r *reader) open(m *world.Message) (err error) {
	if r.message, err = rpc.Read(r.book.settings.Dialect, *m); err != nil {
		r.rule = nil
		return err
	}
	if r.message.Target > rpc.Server {
		r.self = uint32(r.message.Target) // a client is sent only what is for it
	}
	return r.follow()
}

// follow learns from a message's head, and finds its rule.
func (r *reader) follow() error {
	m := &r.message
	switch r.rule = nil; m.Command {
	case rpc.PeerLeft:
		r.paths.Forget(m.Source)
	case rpc.SimplifyPath:
		// Godot 4 also names every synchronizer and spawner this way.
		if m.Dialect == variant.Godot3 || r.book.namesNode(string(m.Path)) {
			return r.paths.Learn(m)
		}
	case rpc.Call, rpc.Set:
		if rules := r.book.named(m); rules != nil {
			return r.choose(rules)
		}
	}
	return nil
}

func (r *reader) choose(rules []*rule) error {
	m := &r.message
	r.paths.Shorten(m)
	path, known := r.paths.Node(m)
	if r.path = path; !known {
		if m.Dialect == variant.Godot4 {
			return nil
		}
		return fmt.Errorf("%v %q: node at byte 9: peer %d has not announced path %d", m.Command, m.Name, m.Source, m.PathID)
	}
	for _, rule := range rules {
		if id, ok := rule.node.match(r.path); ok && rule.command == m.Command {
			r.rule, r.nodeID = rule, id
			break
		}
	}
	return nil
}

// explain says which message an error is about.
func (r *reader) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%v %q on %.100q: %w", r.message.Command, r.message.Callee(), r.path, err)
}

// onOwnNode reports whether the server's message is for the node that the settings call the player's own, or one below it.
func (r *reader) onOwnNode() bool {
	if r.ownName == "" || r.message.Source != rpc.Server { // any player could give a node that name
		return false
	}
	for name := range strings.SplitSeq(r.path, "/") {
		if name == r.ownName {
			return true
		}
	}
	return false
}

// traits returns those of an object of the message.
func (r *reader) traits(id uint64) world.Traits {
	t := world.Traits{ID: id, Prefab: r.path}
	if r.message.Dialect == variant.Godot4 {
		if t.Kind = "server"; r.message.Relayed {
			t.Kind = "relayed"
		}
	}
	return t
}

// unreliable returns the mode of what the script sends unreliably.
func (b *Book) unreliable() world.Delivery {
	if b.settings.AlwaysOrdered {
		return world.Sequenced
	}
	return world.Unsequenced
}
