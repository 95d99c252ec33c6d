package world

import "testing"

func TestTheWireCostOfAMessage(t *testing.T) {
	o := Overhead{Datagram: 32, Message: 8, Piece: 24, Payload: 1000}
	for name, c := range map[string]struct{ size, room, wire, left int }{
		"empty":                  {0, 0, 40, 1000},
		"the largest unsplit":    {1000, 0, 1040, 0},
		"just fits the open one": {92, 100, 100, 0},
		"opens another":          {93, 100, 133, 907},
		"two pieces":             {1001, 900, 1113, 0},
		"three full pieces":      {3000, 0, 3168, 0},
	} {
		if wire, left := o.Append(c.size, c.room); wire != c.wire || left != c.left {
			t.Errorf("%s: %d bytes, leaving %d; want %d and %d", name, wire, left, c.wire, c.left)
		}
		if c.room == 0 && o.Cost(c.size) != c.wire {
			t.Errorf("%s: %d bytes alone, want %d", name, o.Cost(c.size), c.wire)
		}
	}
}
