package conf

import "snaprelay/conf/keys"

// Secret is a setting that is never printed.
type Secret keys.Secret

// String keeps the value out of logs and messages.
func (Secret) String() string { return keys.Hidden }

// MinSecretBytes is the length of the shortest secret that may sign join tokens or guard the admin listener.
const MinSecretBytes = keys.MinSecretBytes

// ReadSecret returns what a file holds, without the white space around it.
func ReadSecret(path string) (string, error) { return keys.ReadSecret(path) }
