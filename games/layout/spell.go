//go:build !js

package layout

import (
	"fmt"
	"strings"

	"snaprelay/world"
)

// Spell writes out a message from the host with the names of its fields, and their values as they are on the wire,
// as far as it fits. It returns "" for one that the layout does not describe.
func (g *Game) Spell(m world.Message) string {
	var parts []string
	r, end := reader{Game: g}, 0
	described, err := r.read(&m, func(part *message, err error) {
		if text := r.Reader.Spell(err); text != "" || part.kind != Other {
			parts = append(parts, strings.TrimSpace(string(part.kind)+" "+text))
		}
		end = r.End
	})
	if err != nil {
		parts = append(parts, fmt.Sprintf("%x does not fit: %v", m.Data, err))
	} else if !described && end > 0 {
		parts = append(parts, fmt.Sprintf("not described from byte %d: %x", end, m.Data[end:]))
	}
	return strings.Join(parts, "; ")
}
