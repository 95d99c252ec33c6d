// Package soak puts the built relay through joins and leaves, loss, junk, stalled players and a
// restart of the host, and checks that it ends as it began. An ordinary run is short. The long one is
//
//	go test ./integration/soak -v -timeout 20m -soak 10m
package soak
