//go:build !lean

package tunnel

import (
	"bytes"
	"encoding/json"
)

var marshal, unmarshal = json.Marshal, json.Unmarshal

func unmarshalKnown(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
