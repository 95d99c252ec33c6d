// Package reload tests live changes on real sockets, with a stand-in game playing through them.
package reload
