package conf

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const (
	// MinSecretBytes is the length of the shortest secret that may sign join tokens or guard the admin listener.
	MinSecretBytes = 16
	maxSecretBytes = 4 << 10
	hidden         = "(hidden)"
)

// Secret is a setting that is never printed.
type Secret struct {
	Value string // empty: there is none
	File  string // that Value was read from, if any
}

// String keeps the value out of logs and messages.
func (Secret) String() string { return hidden }

// ReadSecret returns what a file holds, without the white space around it.
func ReadSecret(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSecretBytes+1))
	if len(data) > maxSecretBytes {
		return "", fmt.Errorf("%s is larger than %s", path, formatBytes(maxSecretBytes))
	}
	return strings.TrimSpace(string(data)), err
}

// secretKeys is the pair NAME and NAME_file. Their problems do not quote the value. The file is read only if it is needed.
func (s *schema) secretKeys(needed func() bool, name string, secret *Secret, least int) []key {
	set := func(n *node, text string) {
		if len(text) < least {
			n.fail("is too short: it has %d bytes, and needs at least %d", len(text), least)
		}
		secret.Value = text
	}
	inline := key{name: name, show: func() any { return hidden }, read: func(n *node) {
		switch {
		case n.kind != scalarNode:
			n.fail("expected text, found %s", n.kind)
		case n.text == hidden:
			n.fail("was hidden when these settings were printed; put the real value back, or use %s_file", name)
		default:
			set(n, strings.TrimSpace(n.text))
		}
	}}
	file := value(name+"_file", &secret.File, s.path()).checked(func(n *node) {
		if secret.Value != "" {
			n.fail("cannot be given together with %s", name)
		} else if needed() {
			if text, err := ReadSecret(secret.File); err != nil {
				n.fail("%s", printable(err.Error()))
			} else {
				set(n, text)
			}
		}
	})
	return []key{inline.shownIf(secret.Value != "" && secret.File == ""), file.shownIf(secret.File != "")}
}
