// Package godot tests the relay between an unmodified Godot 3 server and its clients.
package godot
