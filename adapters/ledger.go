package adapters

import "slices"

// Ledger turns a carrier's reports of delivery into reports of the reliable messages of a layer above
// it, which may reorder them, cut them up and add its own. The zero value is ready for a new carrier.
type Ledger struct {
	carried    window[uint64] // by the carrier's number: the message that it ends, or zero
	arrived    window[bool]   // by message
	overtakers []uint64
}

// Number returns the number of the next message, counting from 1.
func (l *Ledger) Number() uint64 { return l.arrived.add(false) }

// Carried notes a reliable message that the carrier has accepted, and returns the
// carrier's number for it. It is the end of the given message, or with zero of none.
func (l *Ledger) Carried(message uint64) uint64 { return l.carried.add(message) }

// Delivered turns the carrier's Stats.Delivered into the layer's.
func (l *Ledger) Delivered(carrier uint64) uint64 {
	for l.carried.passed < carrier && l.carried.at(l.carried.passed+1) != nil {
		l.arrive(l.carried.passed + 1)
		l.carried.pass()
	}
	before := l.arrived.passed
	for first := l.arrived.at(before + 1); first != nil && *first; first = l.arrived.at(l.arrived.passed + 1) {
		l.arrived.pass()
	}
	if l.arrived.passed > before {
		l.overtakers = slices.DeleteFunc(l.overtakers, func(message uint64) bool { return message <= l.arrived.passed })
	}
	return l.arrived.passed
}

// Overtakers is the layer's Reporter.Overtakers, as of the last Delivered. The carrier need not be a Reporter.
func (l *Ledger) Overtakers(carrier Conn, into []uint64) []uint64 {
	if reporter, ok := carrier.(Reporter); ok {
		kept := len(into)
		into = reporter.Overtakers(into)
		for _, number := range into[kept:] {
			l.arrive(number)
		}
		into = into[:kept]
	}
	into = append(into, l.overtakers...)
	l.overtakers = l.overtakers[:0]
	return into
}

func (l *Ledger) arrive(carried uint64) {
	if message := l.carried.at(carried); message != nil && *message != 0 {
		l.Arrived(*message)
		*message = 0
	}
}

// Arrived notes the delivery of a message, for a layer that knows of it without a carrier's reports.
func (l *Ledger) Arrived(message uint64) {
	*l.arrived.at(message) = true
	l.overtakers = append(l.overtakers, message)
}

// window holds values that are numbered from 1, less those that have been passed. It reuses their room.
type window[T any] struct {
	values []T
	head   int
	passed uint64
}

func (w *window[T]) add(value T) uint64 {
	if w.head > len(w.values)/2 {
		w.values, w.head = slices.Delete(w.values, 0, w.head), 0
	}
	w.values = append(w.values, value)
	return w.passed + uint64(len(w.values)-w.head)
}

func (w *window[T]) at(number uint64) *T {
	if number <= w.passed || number-w.passed > uint64(len(w.values)-w.head) {
		return nil
	}
	return &w.values[w.head+int(number-w.passed)-1]
}

func (w *window[T]) pass() { w.head, w.passed = w.head+1, w.passed+1 }
