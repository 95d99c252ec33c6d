// Package netem emulates a network link with delay, loss and a rate cap, as a UDP proxy on loopback.
package netem

import "snaprelay/adapters/memory"

// Link describes one direction of a path. Real sockets and virtual time share one model of it.
type Link = memory.Link
