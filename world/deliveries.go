package world

import "math"

// deliveries orders states against the host's reliable messages, which travel
// apart from them. Those messages are numbered from 1 as they are forwarded.
type deliveries struct {
	current   uint64 // the message being decoded
	delivered uint64
	gate      uint64 // holds back the whole table
	waiting   []afterDelivery
}

type afterDelivery struct {
	message uint64
	run     func()
}

// Decoding tells the table the number of the message that is about to be
// decoded. An unreliable message takes the number of the reliable one before it.
func (t *Table) Decoding(message uint64) { t.deliveries.current = message }

// Absorb says that the reliable message being decoded is state. It will not be
// forwarded, so what waits for it waits for the reliable one before.
func (t *Table) Absorb() { t.deliveries.current = max(t.deliveries.current, 1) - 1 }

// Delivered tells the table that the client has the first n reliable messages.
func (t *Table) Delivered(n uint64) {
	d := &t.deliveries
	d.delivered = n
	for len(d.waiting) > 0 && d.waiting[0].message <= n {
		d.waiting[0].run()
		d.waiting = d.waiting[1:]
	}
}

// AfterDelivery runs f once the client has the message being decoded.
func (t *Table) AfterDelivery(f func()) {
	t.deliveries.waiting = append(t.deliveries.waiting, afterDelivery{t.deliveries.current, f})
}

// Hold keeps an object's states back until Release. A nil object means all of them.
func (t *Table) Hold(o *Object) { *t.gateOf(o) = math.MaxUint64 }

// Release lets an object's states go once the client has the message being
// decoded, and not before. A nil object means all of them.
func (t *Table) Release(o *Object) {
	*t.gateOf(o) = t.deliveries.current
	t.AfterDelivery(func() { t.revision++ })
	t.revision++
}

func (t *Table) gateOf(o *Object) *uint64 {
	if o == nil {
		return &t.deliveries.gate
	}
	return &o.gate
}

// Open reports whether the client is ready for any state at all.
func (t *Table) Open() bool { return t.deliveries.gate <= t.deliveries.delivered }

// Sendable reports whether an object has a state, and the client is ready for it.
func (t *Table) Sendable(o *Object) bool {
	return o.State.Stamp != nil && o.gate <= t.deliveries.delivered && t.Open()
}
