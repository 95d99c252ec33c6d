// Package godot4 tests the relay between a stand-in Godot 4 host and client, on real sockets.
// Both are written from a description of the protocol, and share no code with the relay's reading of it.
package godot4
