// Package godot tests the relay between an unmodified Godot 3 server and its
// clients, with the example config and with one that relay inspect drafts.
package godot
