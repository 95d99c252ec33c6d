//go:build lean

package tunnel

import "snaprelay/internal/edge/plainjson"

var marshal, unmarshal, unmarshalKnown = plainjson.Marshal, plainjson.Unmarshal, plainjson.UnmarshalKnown
