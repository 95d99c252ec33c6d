// Package gns tests relay-gns with stock GameNetworkingSockets peers.
package gns
