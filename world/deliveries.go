package world

// deliveries orders states against the host's reliable messages, which travel apart from them.
// The table's owner numbers those messages from 1 as it forwards them. A game never does.
type deliveries struct {
	current   uint64   // the message being decoded
	receipt   *receipt // for it, once something has asked
	absorbed  bool
	delivered uint64
	gate      gate // holds back the whole table

	pending   []*receipt          // by number
	forwarded map[uint64]*receipt // those of them that may arrive out of turn
	lastOn    map[uint8]*receipt  // by channel
}

// receipt stands for the arrival of the first so many messages or, once forwarded, of the last of them alone.
type receipt struct {
	message           uint64
	reported, arrived bool
	blocked           bool     // by an earlier message of its channel
	next              *receipt // on its channel
	waiting           []func()
}

// Receipt stands for the client's having one message of the host. The zero value waits for nothing.
type Receipt struct{ of *receipt }

type gate struct {
	held  bool
	waits int32
}

// Decoding tells the table the number of the message that is about to be
// decoded. An unreliable message takes the number of the reliable one before it.
func (t *Table) Decoding(message uint64) {
	d := &t.deliveries
	d.current, d.receipt, d.absorbed = message, nil, false
}

// Absorb says that the reliable message just decoded, or being decoded, is state. It
// is not forwarded, so what waits for it waits for the reliable ones before.
func (t *Table) Absorb() {
	d := &t.deliveries
	if d.absorbed || d.current == 0 {
		return
	}
	for i := len(d.pending) - 1; i >= 0 && d.pending[i].message == d.current; i-- {
		d.pending[i].message--
	}
	d.current, d.absorbed = d.current-1, true
	t.Delivered(d.delivered)
}

// Forwarded says that the reliable message just decoded is on its way to the client, on some channel.
func (t *Table) Forwarded(channel uint8) {
	d := &t.deliveries
	if d.forwarded == nil {
		d.forwarded, d.lastOn = map[uint64]*receipt{}, map[uint8]*receipt{}
	}
	r := t.Receipt().of
	if before := d.lastOn[channel]; before != nil && before != r && !before.arrived {
		before.next, r.blocked = r, true
	}
	d.forwarded[r.message], d.lastOn[channel], d.receipt = r, r, nil
}

// Delivered tells the table that the client has the first n reliable messages.
func (t *Table) Delivered(n uint64) {
	d := &t.deliveries
	d.delivered = n
	for len(d.pending) > 0 && d.pending[0].message <= n {
		r := d.pending[0]
		d.pending[0], d.pending = nil, d.pending[1:]
		r.reported, r.blocked = true, false
		d.settle(r)
	}
}

// DeliveredOne tells the table that one forwarded message has reached the client, in any order. It takes effect
// once those before it on its channel have too. Delivered must still follow, for what waits on all channels.
func (t *Table) DeliveredOne(message uint64) {
	if r := t.deliveries.forwarded[message]; r != nil {
		r.reported = true
		t.deliveries.settle(r)
	}
}

// settle lets a message arrive if it can, and then those that it has blocked.
func (d *deliveries) settle(r *receipt) {
	for r != nil && r.reported && !r.blocked && !r.arrived {
		if d.forwarded[r.message] == r {
			delete(d.forwarded, r.message)
		}
		waiting, next := r.waiting, r.next
		r.arrived, r.waiting, r.next = true, nil, nil
		for _, run := range waiting {
			run()
		}
		if r = next; r != nil {
			r.blocked = false
		}
	}
}

// Receipt returns the receipt for the message being decoded. If that is not
// forwarded reliably, it stands for all the reliable messages before it.
func (t *Table) Receipt() Receipt {
	d := &t.deliveries
	if d.receipt == nil || d.receipt.arrived {
		d.receipt = d.backlog()
	}
	return Receipt{d.receipt}
}

// backlog returns a new receipt for all reliable messages so far.
func (d *deliveries) backlog() *receipt {
	r := &receipt{message: d.current}
	d.pending = append(d.pending, r)
	return r
}

// AfterDelivery runs f once the client has the message being decoded.
func (t *Table) AfterDelivery(f func()) {
	r := t.Receipt().of
	r.waiting = append(r.waiting, f)
}

// Await keeps an object's states back until the client has a message, whatever
// else they wait for. A nil object means all of them.
func (t *Table) Await(o *Object, message Receipt) {
	r, g := message.of, t.gateOf(o)
	if r == nil || r.arrived || r.message <= t.deliveries.delivered {
		return
	}
	g.waits++
	t.revision++
	r.waiting = append(r.waiting, func() {
		g.waits--
		t.revision++
	})
}

// Hold keeps an object's states back until Release. A nil object means all of them.
func (t *Table) Hold(o *Object) { t.gateOf(o).held = true }

// Release lets an object's states go once the client has the message being
// decoded, and not before. A nil object means all of them.
func (t *Table) Release(o *Object) { t.releaseAfter(o, t.Receipt()) }

func (t *Table) releaseAfter(o *Object, message Receipt) {
	t.gateOf(o).held = false
	t.Await(o, message)
	t.revision++
}

func (t *Table) gateOf(o *Object) *gate {
	if o == nil {
		return &t.deliveries.gate
	}
	return &o.gate
}

// Open reports whether the client is ready for any state at all.
func (t *Table) Open() bool { return t.deliveries.gate == gate{} }

// Sendable reports whether an object has a state, and the client is ready for it.
func (t *Table) Sendable(o *Object) bool {
	return o.State.Stamp != nil && o.gate == gate{} && t.Open()
}
