package adapters

// Holding is the memory that a connection's messages take, in bytes. It leaves out those that the next Receive returns.
// Ready is signalled when Receiving has changed by HoldingStep.
type Holding struct {
	// Sending is what is unsent or unacknowledged, and Receiving what is incomplete or out of order.
	Sending, Receiving int
	// Expected is how much more the messages that have begun to arrive will take, where the transport knows.
	Expected int
}

// HoldingStep is the change that is worth a signal.
const HoldingStep = 64 << 10

// Footprint returns the memory that a message's data takes: its capacity, and at most what Go's allocator adds.
func Footprint(data []byte) int {
	const largestClass, page = 32 << 10, 8 << 10
	size := cap(data)
	if size <= largestClass {
		return size + size/8
	}
	return (size + page - 1) / page * page
}

// Brake is a Conn that can slow the other end's reliable messages, as a slow link would.
type Brake interface {
	// Slow starts or stops that. Nothing reliable is lost by it, and the connection stays up. Some may still arrive.
	// From the first call on, it also happens by itself while much is waiting for Receive.
	Slow(on bool)
}
