package adapters

import "net/netip"

// Refusal is why a listener turned a caller away itself, so that Accept never saw it.
type Refusal string

// The refusals.
const (
	RefusedFull      Refusal = "full"
	RefusedClosing   Refusal = "closing"
	RefusedHandshake Refusal = "handshake"
	RefusedBusy      Refusal = "max_pending"
	RefusedSlow      Refusal = "handshake_timeout"
	RefusedOrigin    Refusal = "origin"
	RefusedToken     Refusal = "token"
	RefusedTLS       Refusal = "tls"
	RefusedMismatch  Refusal = "enet_settings"
)

// WatchRefusals has a listener report its refusals, if it makes any. The function is called from any goroutine, and must not block.
func WatchRefusals(l Listener, report func(why Refusal, from netip.AddrPort)) {
	if watched, ok := l.(interface {
		WatchRefusals(func(Refusal, netip.AddrPort))
	}); ok {
		watched.WatchRefusals(report)
	}
}
