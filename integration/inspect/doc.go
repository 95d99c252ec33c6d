// Package inspect tests a new user's path with the built relay and the real
// Godot 3 engine: record, inspect, and run with the drafted config.
package inspect
