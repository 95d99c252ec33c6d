// Package godot4 tests the relay between Godot 4 hosts and clients, on real sockets: the real engine, and stand-ins
// that are written from a description of the protocol and share no code with the relay's reading of it.
package godot4
