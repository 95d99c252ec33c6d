package pipeline

import "snaprelay/adapters"

// Traffic sets a player's link beside the relay's link to the host, which carries what a direct connection would.
type Traffic struct {
	// Down is toward the player, and Up toward the host.
	Down, Up Comparison
	// PayloadOnly says that a transport cannot count its wire. Down then has messages alone, on both sides, and Up nothing.
	PayloadOnly bool
}

// Comparison has two counts of bytes that were made in the same way.
type Comparison struct{ Direct, Relayed uint64 }

// Add adds another player's traffic.
func (t *Traffic) Add(other Traffic) {
	t.Down = Comparison{t.Down.Direct + other.Down.Direct, t.Down.Relayed + other.Down.Relayed}
	t.Up = Comparison{t.Up.Direct + other.Up.Direct, t.Up.Relayed + other.Up.Relayed}
	t.PayloadOnly = t.PayloadOnly || other.PayloadOnly
}

// Traffic asks the two transports, so the loop does no work for it.
func (p *Player) Traffic() Traffic {
	conn := p.hostConn.Load()
	if conn == nil {
		return Traffic{}
	}
	host, hostCounts := adapters.Read(*conn)
	player, playerCounts := adapters.Read(p.options.Carrier)
	if hostCounts && playerCounts {
		return Traffic{Down: Comparison{host.Received, player.Sent}, Up: Comparison{host.Sent, player.Received}}
	}
	bytes := p.Stats().Bytes
	return Traffic{Down: Comparison{bytes.FromHost, bytes.AfterCompression}, PayloadOnly: true}
}
