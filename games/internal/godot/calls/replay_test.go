package calls

import (
	"maps"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// Recorded is a message from a host. The recordings' reader imports this package, so only an external test can use it.
type Recorded struct {
	At      time.Duration
	Message world.Message
}

// Replay checks that most of some messages' bytes are outlined, and that a stock client is sent the rows that the host sent.
func Replay(t *testing.T, rules []Rule, entries []Recorded, peer uint32) {
	s := Settings{State: rules}
	p, o, host, client := join(t, s), outlinerFor(t, s), outlinerFor(t, s), outlinerFor(t, s)
	o.Greet(peer)
	said, shown, all, outlined, positions := map[world.Key]string{}, map[world.Key]string{}, 0, 0, 0
	for i, e := range entries {
		p.now = time.Unix(1, 0).Add(e.At)
		got, err := outlineOf(t, o, e.Message)
		verdict, nativeErr := p.decode(e.Message)
		if all += len(e.Message.Data); err != nil || nativeErr != nil {
			t.Fatalf("at %v: %v, %v", e.At, err, nativeErr)
		}
		for _, row := range got.Rows {
			if outlined += row.End - row.Start; len(row.Values) > 0 && row.Values[0].Meaning == outline.Position {
				positions++
			}
		}
		if p.deliver(); verdict == games.Forward {
			rowsOf(t, host, e.Message)
			rowsOf(t, client, e.Message)
			continue
		}
		if i%8 != 0 { // the link has no room
			continue
		}
		said, shown = rowsOf(t, host, e.Message), rowsOf(t, client, p.send(300)...)
		if maps.DeleteFunc(shown, func(key world.Key, _ string) bool { return said[key] == "" }); !maps.Equal(shown, said) {
			t.Fatalf("at %v: the client has %x, and the host said %x", e.At, shown, said)
		}
	}
	if outlined < all*3/4 || positions < len(entries)/3 || len(shown) == 0 {
		t.Errorf("%d of %d bytes are in rows, with %d positions in %d messages", outlined, all, positions, len(entries))
	}
}
