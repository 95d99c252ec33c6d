// Package integration tests the whole relay from outside: real sockets, real
// libenet, and assertions on what a host and a client end up seeing.
//
// Each test is a promise of the relay, or a fault that users of other game
// transports have met. rig_test.go and routes_test.go alone know how the parts are connected.
package integration
