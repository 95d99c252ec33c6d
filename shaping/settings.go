package shaping

// Settings says how much may leave toward one player.
type Settings struct {
	// Rate is in bytes a second, with everything counted down to the IP header. Zero sets no cap.
	Rate int
	// PacketBytes is the largest packet of state, before the transport's headers.
	PacketBytes int
}

// The range and default of Settings.PacketBytes.
const (
	MinPacketBytes     = 256
	MaxPacketBytes     = 1200
	DefaultPacketBytes = 1100
)
