//go:build !js

package layout

import (
	"snaprelay/games/draft"
	"snaprelay/games/layout/internal/drafting"
)

// Inferrer is how relay inspect drafts a layout for a game that it does not know.
func (entry) Inferrer() draft.Inferrer { return new(drafting.Inferrer) }
