// Package conf loads and validates the relay's configuration.
package conf

import (
	"time"

	"snaprelay/policy"
	"snaprelay/shaping"
)

const (
	// NoGame is the game's name when every message passes through.
	NoGame = "none"
	// MaxMessageBytes is the size of the largest message that any link carries, which is ENet's own bound.
	MaxMessageBytes = 32 << 20
)

// Config is a validated configuration, with every default filled in.
type Config struct {
	Game     Game
	Upstream Endpoint
	Listen   []Listener
	Forward  []Forward
	Limits   Limits
	// SeparateAddresses gives each player's address its own source toward a host on loopback.
	SeparateAddresses bool
	// LocalPing leaves the host and the players with their round trips to the relay, and not to each other.
	LocalPing bool
	Admin     Admin
	Log       Log
	// Warnings names the settings that are valid and have no effect.
	Warnings []Problem
}

// Log says what the relay writes about its work.
type Log struct {
	Level string // debug, info, warn or error
}

// The outputs.
const (
	Native = "native"
	Frames = "frames"
)

// Listener is a port for players, with the shaping and policy in force on it.
type Listener struct {
	Endpoint
	Output string // Native or Frames
	// With Frames, these apply to every message that is not state.
	MessageCompression string // zstd, s2 or none; empty is none
	Dictionary         Dictionary

	Shaping shaping.Settings
	Policy  policy.Settings
}

// Limits bounds what players and the host can make the relay hold.
type Limits struct {
	Players           int           // at once, over all listeners
	MessageBytes      int           // one message from a player
	EarlyBytes        int           // what a player may send before the host has answered
	QueueBytes        int           // messages waiting in the relay, per player and direction
	TotalQueueBytes   int           // all that waits, over all players; zero is no limit
	Objects           int           // per player
	PlayersPerAddress int           // at once
	ConnectionRate    int           // new connections a second from one address
	DrainTimeout      time.Duration // for players to finish after SIGTERM
	UpstreamRate      int           // bytes a second from one player; zero is no limit
	ConnectTimeout    time.Duration // for the host to answer
	CloseTimeout      time.Duration // for the last messages to be delivered
}

// DefaultLimits returns the limits in force when the config gives none.
func DefaultLimits() Limits {
	return Limits{
		Players:           512,
		MessageBytes:      4 << 20,
		EarlyBytes:        256 << 10,
		QueueBytes:        16 << 20,
		TotalQueueBytes:   256 << 20,
		Objects:           1 << 17,
		PlayersPerAddress: 128,
		ConnectionRate:    50,
		DrainTimeout:      20 * time.Second,
		UpstreamRate:      1 << 20,
		ConnectTimeout:    30 * time.Second,
		CloseTimeout:      5 * time.Second,
	}
}
