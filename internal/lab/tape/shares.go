package tape

import (
	"testing"

	"snaprelay/games/draft"
	"snaprelay/world"
)

// CheckShares returns a fuzz target for a game's reader: a message's objects never hold more bytes than it does.
func CheckShares(newReader func() draft.Reader) func(*testing.T, []byte) {
	return func(t *testing.T, data []byte) {
		total := 0
		newReader().Read(draft.Event{Kind: draft.FromHost, Player: 1, Message: world.Message{Data: data}}, func(_ string, bytes int) { total += bytes })
		if total > len(data) {
			t.Fatalf("the objects in %x hold %d bytes", data, total)
		}
	}
}
