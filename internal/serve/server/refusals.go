package server

import (
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
)

// Refusal is why a connection did not become a player.
type Refusal string

// The refusals that the server makes. A transport makes some of these too, and has others.
const (
	Full                 = Refusal(adapters.RefusedFull)
	Closing              = Refusal(adapters.RefusedClosing)
	BadHandshake         = Refusal(adapters.RefusedHandshake)
	Crowded      Refusal = "players_per_address"
	TooFast      Refusal = "connection_rate"
	StockClient  Refusal = "stock_client"
	NoHost       Refusal = "host_unreachable"
)

// refusalKinds has every refusal, with the config keys behind it, and the words for a player whom the server refuses.
var refusalKinds = []struct {
	reason        Refusal
	setting, told string
}{
	{Full, "limits.players", "the relay is full (limits.players)"},
	{Crowded, "limits.players_per_address", "too many players come from this address (limits.players_per_address)"},
	{TooFast, "limits.connection_rate", "this address connects too often (limits.connection_rate)"},
	{Closing, "", "this port is closing, and admits nobody"},
	{StockClient, "listen.output", "this port sends frames, which a stock client cannot read: the player needs relay connect, or a listener with output: native"},
	{BadHandshake, "limits.connect_timeout", "the handshake failed"},
	{NoHost, "upstream.address", "the game host is not answering"},
	{Refusal(adapters.RefusedBusy), "listen.max_pending", ""},
	{Refusal(adapters.RefusedSlow), "listen.handshake_timeout, listen.public_address", ""},
	{Refusal(adapters.RefusedOrigin), "listen.origins", ""},
	{Refusal(adapters.RefusedToken), "listen.token_secret", ""},
	{Refusal(adapters.RefusedTLS), "listen.tls", ""},
	{Refusal(adapters.RefusedMismatch), "listen.compression, listen.checksum, listen.dialect", ""},
}

func (r Refusal) told() string {
	for _, kind := range refusalKinds {
		if kind.reason == r {
			return kind.told
		}
	}
	return ""
}

// Refused sums up the refusals for one reason.
type Refused struct {
	Reason Refusal
	// Setting names the config keys behind it, if any.
	Setting string
	Count   uint64
	// Last and From describe the newest. The address may be forged.
	Last time.Time
	From netip.AddrPort
}

// refusalBook has a lock of its own, since a listener reports to it while the server may be waiting for that listener.
type refusalBook struct {
	mu       sync.Mutex
	byReason map[Refusal]Refused
}

func (b *refusalBook) note(reason Refusal, from netip.AddrPort) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byReason == nil {
		b.byReason = map[Refusal]Refused{}
	}
	b.byReason[reason] = Refused{Count: b.byReason[reason].Count + 1, Last: time.Now(), From: from}
}

// Refusals returns a sum for every reason, in a fixed order.
func (s *Server) Refusals() []Refused {
	s.refused.mu.Lock()
	defer s.refused.mu.Unlock()
	all := make([]Refused, len(refusalKinds))
	for i, kind := range refusalKinds {
		all[i] = s.refused.byReason[kind.reason]
		all[i].Reason, all[i].Setting = kind.reason, kind.setting
	}
	return all
}
