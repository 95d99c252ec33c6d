//go:build !linux && !darwin

package webrtc

import "net"

// limitUnsent has no such option here, so probes alone find a WebSocket's queue.
func limitUnsent(*net.TCPListener) {}
