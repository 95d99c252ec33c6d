package godot4

import (
	"encoding/binary"
	"testing"

	"snaprelay/adapters"
	"snaprelay/shaping"
	"snaprelay/world"
)

// client keeps what the engine would, and fails the test where the engine would log an error.
type client struct {
	t             *testing.T
	conn          adapters.Conn
	peers         map[uint32]bool
	nodes         map[address][]address
	synchronizers map[address]*synchronizer
	reliable      [][]byte
	records       map[address]int // received, applied or not
	// inOrder is for outputs that predict nothing: bodies only rise, so one that sinks is an older one.
	inOrder bool
	// largest is the most bytes that a message of state may have.
	largest int
}

type synchronizer struct {
	body
	started bool
	last    uint16
}

func newClient(t *testing.T, conn adapters.Conn) *client {
	return &client{
		t: t, conn: conn, peers: map[uint32]bool{server: true}, nodes: map[address][]address{},
		synchronizers: map[address]*synchronizer{}, records: map[address]int{}, largest: shaping.DefaultPacketBytes,
	}
}

var u32 = binary.LittleEndian.Uint32

func (c *client) poll() {
	inbox, err := c.conn.Receive(nil)
	if err != nil {
		c.t.Fatal(err)
	}
	for _, m := range inbox {
		if m.Delivery == world.Reliable {
			c.reliable = append(c.reliable, m.Data)
		} else if m.Channel != 1 || m.Delivery != world.Unsequenced || len(m.Data) > c.largest {
			c.t.Errorf("%d bytes of state came on channel %d in mode %d", len(m.Data), m.Channel, m.Delivery)
		}
		c.process(server, m.Data)
	}
	c.conn.Flush()
}

func (c *client) process(from uint32, m []byte) {
	switch {
	case m[0] == 1:
		c.synchronizers[address{from, pathBased | u32(m[34:])}] = &synchronizer{}
		if err := c.conn.Send(world.Message{Data: pack([]byte{2, 1}, m[34:38])}); err != nil {
			c.t.Fatal(err)
		}
	case m[0] == 4:
		node := address{from, u32(m[6:])}
		for i := range u32(m[10:]) {
			a := address{from, u32(m[18+4*i:])}
			c.nodes[node], c.synchronizers[a] = append(c.nodes[node], a), &synchronizer{}
		}
	case m[0] == 5:
		for _, a := range c.nodes[address{from, u32(m[1:])}] {
			delete(c.synchronizers, a)
		}
	case m[0] == 6:
		c.sync(from, m)
	case m[0] == 0x16 && c.synchronizers[address{from, u32(m[1:])}] == nil:
		c.t.Error("a delta for an unknown synchronizer")
	case m[0] == 7 && m[1] == 1:
		c.peers[u32(m[2:])] = true
	case m[0] == 7 && m[1] == 3 && !c.peers[u32(m[2:])]:
		c.t.Errorf("a message from the unknown peer %d", u32(m[2:]))
	case m[0] == 7 && m[1] == 3:
		c.process(u32(m[2:]), m[6:])
	}
}

func (c *client) sync(from uint32, m []byte) {
	if len(m) < 11 {
		c.t.Fatalf("a SYNC of %d bytes", len(m))
	}
	sent, seen := binary.LittleEndian.Uint16(m[1:]), map[address]bool{}
	for m = m[3:]; len(m) > 8; m = m[8+u32(m[4:]):] {
		a := address{from, u32(m)}
		var b body
		if n, err := binary.Decode(m[8:], binary.LittleEndian, &b); err != nil || n != int(u32(m[4:])) || b.PositionType != 9 || b.RotationType != 9 || seen[a] {
			c.t.Fatalf("a bad or repeated record for %v: %.48x", a, m)
		}
		seen[a] = true
		c.records[a]++
		switch s := c.synchronizers[a]; {
		case s == nil && a.id&pathBased != 0:
			c.t.Errorf("a record for the unknown path %v", a)
		case s == nil, s.started && sent <= s.last && int(s.last)-int(sent) < 32767:
		case c.inOrder && b.Position[1] < s.Position[1]:
			c.t.Errorf("%v went back from %v to %v", a, s.Position, b.Position)
		default:
			*s = synchronizer{b, true, sent}
		}
	}
}
