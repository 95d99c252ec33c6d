package outbox

import (
	"testing"

	"snaprelay/adapters"
	"snaprelay/world"
)

// gate refuses the ordered messages of channel 0 while it is shut.
type gate struct {
	adapters.Conn
	shut  bool
	taken string
}

func (g *gate) Flush()                {}
func (g *gate) Stats() adapters.Stats { return adapters.Stats{} }

func (g *gate) Send(m world.Message) error {
	if g.shut && m.Channel == 0 && m.Delivery != world.Unsequenced {
		return adapters.ErrFull
	}
	g.taken += string(m.Data[:1])
	return nil
}

func TestRefusedMessagesKeepTheirOrderAndHoldUpNoOthers(t *testing.T) {
	g := &gate{shut: true}
	o := New(g)
	o.Send(world.Message{Data: []byte("a")})
	o.Send(world.Message{Data: []byte("b"), Delivery: world.Sequenced})
	o.Send(world.Message{Data: []byte("c"), Delivery: world.Unsequenced})
	o.Send(world.Message{Data: []byte("d"), Channel: 1})
	if o.Flush(); g.taken != "cd" || o.Buffered() != 2 || o.Empty() {
		t.Fatalf("%q left, and %d bytes wait", g.taken, o.Buffered())
	}
	g.shut = false
	o.Send(world.Message{Data: []byte("e")})
	if o.Flush(); g.taken != "cdabe" || !o.Empty() {
		t.Errorf("%q left, and %d bytes wait", g.taken, o.Buffered())
	}
}

func TestRoomRunsOutAndComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		delivery   world.Delivery
		size, want int
	}{
		"large":       {world.Reliable, 1 << 20, 8},
		"many":        {world.Reliable, 1, mostWaiting},
		"sequenced":   {world.Sequenced, 1 << 10, 64},
		"unsequenced": {world.Unsequenced, 1 << 10, 64},
	} {
		g := &gate{shut: true}
		o, sent := New(g), 0
		for ; sent <= c.want && o.HasRoom(c.size, c.delivery); sent++ {
			o.Send(world.Message{Data: make([]byte, c.size), Delivery: c.delivery})
		}
		g.shut = false
		if o.Flush(); sent != c.want || len(g.taken) != sent || !o.HasRoom(c.size, c.delivery) {
			t.Errorf("%s: %d had room and %d left, want %d and room again", name, sent, len(g.taken), c.want)
		}
	}
}
