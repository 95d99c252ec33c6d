package keys

import (
	"fmt"
	"strings"
)

const (
	// MinSecretBytes is the length of the shortest secret that may sign join tokens or guard the admin listener.
	MinSecretBytes = 16
	maxSecretBytes = 4 << 10
	// Hidden is printed in place of a secret.
	Hidden = "(hidden)"
)

// Secret is a setting that is never printed.
type Secret struct {
	Value string // empty: there is none
	File  string // that Value was read from, if any
}

// String keeps the value out of logs and messages.
func (Secret) String() string { return Hidden }

// ReadSecret returns what a file holds, without the white space around it.
func ReadSecret(path string) (string, error) {
	data, err := ReadFile(path, maxSecretBytes)
	if len(data) > maxSecretBytes {
		return "", fmt.Errorf("%s is larger than %s", path, formatBytes(maxSecretBytes))
	}
	return strings.TrimSpace(string(data)), err
}

// SecretKeys is the pair NAME and NAME_file. Their problems do not quote the value. The file is read only if it is needed.
func (d *Document) SecretKeys(needed func() bool, name string, secret *Secret, least int) []Key {
	set := func(n *Node, text string) {
		if len(text) < least {
			n.Fail("is too short: it has %d bytes, and needs at least %d", len(text), least)
		}
		secret.Value = text
	}
	inline := Key{Name: name, Show: func() any { return Hidden }, Read: func(n *Node) {
		switch {
		case n.kind != scalarNode:
			n.Fail("expected text, found %s", n.kind)
		case n.text == Hidden:
			n.Fail("was hidden when these settings were printed; put the real value back, or use %s_file", name)
		default:
			set(n, strings.TrimSpace(n.text))
		}
	}}
	file := Value(name+"_file", &secret.File, d.Path()).Checked(func(n *Node) {
		if secret.Value != "" {
			n.Fail("cannot be given together with %s", name)
		} else if needed() {
			if text, err := ReadSecret(secret.File); err != nil {
				n.Fail("%s", Printable(err.Error()))
			} else {
				set(n, text)
			}
		}
	})
	return []Key{inline.ShownIf(secret.Value != "" && secret.File == ""), file.ShownIf(secret.File != "")}
}
