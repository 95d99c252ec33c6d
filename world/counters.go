package world

// Counter names something that the relay counts for each player: every reason
// for a drop, and every message that it could not treat as usual.
type Counter uint8

// The counters.
const (
	Superseded      Counter = iota // a state was replaced by a newer one while it waited
	WithinTolerance                // a state was not sent because the client's picture was close enough
	OutOfRange                     // a state was not sent because the object was outside the radius
	Stale                          // a state arrived after a newer one, or after its object was removed
	Expired                        // an unreliable message waited too long for tokens
	Refused                        // a transport refused an unreliable message
	Throttled                      // a transport or the player's end discarded an unreliable message
	Undecodable                    // a message could not be read
	Oversize                       // a group of records was sent in one message larger than a packet
	RateLimited                    // an unreliable message from the player was beyond the upstream rate
	counterCount
)

var counterNames = [counterCount]string{
	"superseded", "within_tolerance", "out_of_range", "stale", "expired",
	"refused", "throttled", "undecodable", "oversize", "rate_limited",
}

func (c Counter) String() string { return counterNames[c] }

// Counters holds one count for each Counter.
type Counters [counterCount]uint64

// Add adds other's counts to c.
func (c *Counters) Add(other Counters) {
	for i, n := range other {
		c[i] += n
	}
}
