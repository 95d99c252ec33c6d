package bundle

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"snaprelay/internal/edge/lossless"
	"snaprelay/world"
)

// forger writes bundles that no honest player would.
type forger struct {
	relay  *Session
	model  *lossless.Model
	number uint64
	now    time.Duration
}

func newForger() *forger {
	return &forger{relay: NewSession(0, testConfig(true, true)), model: lossless.NewModel(toHost.model, nil)}
}

func (f *forger) send(h header, entries ...lossless.Entry) error {
	if h.number == 0 {
		f.number++
		h.number = f.number
	}
	datagram := h.append(nil)
	if len(entries) > 0 {
		datagram, _ = f.model.Encode(datagram, h.method, entries)
	}
	_, err := f.relay.Receive(f.now, datagram, nil)
	f.relay.Emit(f.now, func([]byte) {})
	return err
}

func TestBundlesThatBreakTheRulesEndTheSession(t *testing.T) {
	data := make([]byte, 1000)
	for name, c := range map[string]struct {
		send func(f *forger, i uint16) error
		want string
	}{
		"an acknowledgement of nothing": {func(f *forger, _ uint16) error {
			return f.send(header{ack: ack{present: true, newest: 9}})
		}, errAck.Error()},
		"a point never reported": {func(f *forger, _ uint16) error { return f.send(header{number: 9, point: 8}) }, errPoint.Error()},
		"lessons never learnt": {func(f *forger, _ uint16) error {
			return f.send(header{kept: true}, lossless.Entry{Data: data, Delivery: world.Unsequenced})
		}, errLessons.Error()},
		"a turn that never comes": {func(f *forger, i uint16) error {
			return f.send(header{}, lossless.Entry{Data: data, Number: i + 2})
		}, errEarly.Error()},
		"a message without end": {func(f *forger, i uint16) error {
			return f.send(header{}, lossless.Entry{Data: data, Number: i + 1, More: true})
		}, "a message is larger than the limit of 1048576 bytes"},
		"a message begun on every channel": {func(f *forger, i uint16) error {
			return f.send(header{}, lossless.Entry{Data: data, Channel: uint8(i), Number: i>>8 + 1, More: true})
		}, "a message is larger than the limit of 1048576 bytes"},
	} {
		f, err := newForger(), error(nil)
		for i := uint16(0); i < 5000 && err == nil; i++ {
			err = c.send(f, i)
		}
		if err == nil || err.Error() != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSequencedEntriesCannotPileUp(t *testing.T) {
	f := newForger()
	for i := range uint16(20_000) {
		if err := f.send(header{}, lossless.Entry{Delivery: world.Sequenced, Number: i + 1}); err != nil {
			t.Fatal(err)
		}
	}
	if waiting := len(f.relay.inbox.early); waiting > reach || f.relay.Stats().Discarded != uint64(20_000-waiting) {
		t.Errorf("%d wait, and %d are counted as discarded", waiting, f.relay.Stats().Discarded)
	}
}

func TestGapsCannotPileUp(t *testing.T) {
	f := newForger()
	r := &f.relay.receiver
	for range 10 {
		f.now += time.Second
		newest := r.newest + remembered
		_ = f.send(header{number: newest, point: r.told})
		for late := newest - 2; late > newest-remembered; late -= 2 {
			_ = f.send(header{number: late, point: late - 1})
		}
		r.dueBy(f.now)
		f.relay.Emit(f.now, func([]byte) {})
	}
	if len(r.gaps) > remembered+1 {
		t.Errorf("there are %d gaps", len(r.gaps))
	}
}

func TestAPlayerCannotTakeTheRelaysProcessor(t *testing.T) {
	large := []lossless.Entry{{Data: make([]byte, 30_000), Delivery: world.Unsequenced}}
	many := slices.Repeat([]lossless.Entry{{Delivery: world.Unsequenced}}, 900)
	for method, entries := range map[lossless.Method][]lossless.Entry{lossless.Mixed: large, lossless.Zstd: many} {
		f := newForger()
		body, lesson := f.model.Encode(nil, method, entries)
		const offered = 1000
		for number := range uint64(offered) {
			h := header{method: method, number: number + 1}
			if _, err := f.relay.Receive(0, append(h.append(nil), body...), nil); err != nil {
				t.Fatal(err)
			}
		}
		decoded := offered - int(f.relay.Stats().Discarded)
		if most := savedBudget.Seconds() * workTolerance * toHost.allowance.base; decoded == offered || float64((decoded-1)*lesson.Work) > most {
			t.Errorf("method %d: %d bundles were decoded at once, each of %d work", method, decoded, lesson.Work)
		}
	}
}

// FuzzReceive gives either end some datagrams in the middle of a conversation. Each follows a byte of delay and one of length.
func FuzzReceive(f *testing.F) {
	converse := func(t testing.TB) *path {
		p := newPath(t, 1, link{delay: 5 * ms, jitter: 30 * ms, loss: 0.1}, true)
		for tick := range 8 {
			for _, e := range p.ends() {
				p.flush(e, world.Message{Data: snapshot(tick, 12), Delivery: modes[tick%3]})
			}
			p.run(10 * ms)
		}
		return p
	}
	for side := range 2 {
		p, script := converse(f), []byte(nil)
		p.ends()[1-side].watch = func(datagram []byte) {
			if len(datagram) < 256 {
				script = append(append(script, 10, byte(len(datagram))), datagram...)
			}
		}
		for range 6 {
			p.chatter(10*ms, 10*ms)
			f.Add(side == 0, bytes.Clone(script))
		}
	}
	f.Fuzz(func(t *testing.T, atRelay bool, script []byte) {
		p := converse(t)
		e := p.player
		if atRelay {
			e = p.relay
		}
		for len(script) >= 2 {
			size := min(int(script[1]), len(script)-2)
			p.now += time.Duration(script[0]) * ms
			messages, err := e.Receive(p.now, script[2:2+size], nil)
			if err != nil {
				if errors.Is(err, lossless.ErrMalformed) && len(messages) > 0 {
					t.Fatal("a malformed bundle gave messages")
				}
				return
			}
			p.flush(e, world.Message{Data: script[:2]})
			if script = script[2+size:]; atRelay && e.Memory() > mostMemory {
				t.Fatalf("the relay's end holds %d bytes", e.Memory())
			}
		}
	})
}
