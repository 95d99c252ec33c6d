// Package operations tests what an operator relies on: limits, junk, separate addresses and the relay's lifecycle.
package operations
