package adapters

import "time"

// Gauge is a Conn that watches its own wire. Any goroutine may read it, even after Close.
type Gauge interface {
	// Reading reports false if the connection wraps one that is no Gauge.
	Reading() (Reading, bool)
}

// Reading is what a connection has seen of its wire.
type Reading struct {
	// Sent and Received count whole datagrams, with their IP and UDP headers.
	Sent, Received uint64
	// Silence is the time since anything came from the other end.
	Silence time.Duration
	// Overdue says that the other end has owed an answer for two seconds or more, which is long before it times out.
	Overdue bool
}

// Read returns a connection's reading, if it has one.
func Read(conn Conn) (Reading, bool) {
	if gauge, ok := As[Gauge](conn); ok {
		return gauge.Reading()
	}
	return Reading{}, false
}
