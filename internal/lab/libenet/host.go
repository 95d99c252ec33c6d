package libenet

import (
	"bufio"
	"encoding/binary"
	"io"
	"os/exec"
	"testing"
	"time"

	"snaprelay/world"
)

// Host is a stock host with one slot. Nothing happens in it but during Service.
type Host struct {
	// What the game has seen.
	Connected  bool
	Data       uint32 // of the last connect or disconnect
	Channels   int
	Messages   []world.Message
	RoundTrip  time.Duration
	Throttle   int // out of 32
	t          testing.TB
	pipe       *bufio.ReadWriter
	clockStart uint32
	datagrams  [][]byte
}

type header struct{ Kind, A, B, Size uint32 }

type record struct {
	header
	data []byte
}

// ENet's packet flags.
const (
	reliable           = 1
	unsequenced        = 2
	unreliableFragment = 8
)

// Start returns a host whose clock starts at so many milliseconds.
func (l Library) Start(t testing.TB, clock uint32) *Host {
	t.Helper()
	h, program := &Host{t: t, clockStart: clock}, exec.CommandContext(t.Context(), l.program)
	program.Env = []string{"LD_PRELOAD=" + l.preload}
	in, err := program.StdinPipe()
	h.must(err)
	out, err := program.StdoutPipe()
	h.must(err)
	h.must(program.Start())
	t.Cleanup(func() { _ = program.Wait() }) // the context has ended it
	h.pipe = bufio.NewReadWriter(bufio.NewReaderSize(out, 1<<16), bufio.NewWriterSize(in, 1<<16))
	return h
}

// SetFormat turns on the checksum or the range coder.
func (h *Host) SetFormat(checksum, rangeCoder bool) {
	on := map[bool]uint32{true: 1}
	h.tell('f', on[checksum], on[rangeCoder], nil)
}

// Connect calls the other end.
func (h *Host) Connect(channels, data uint32) { h.tell('c', channels, data, nil) }

// Ping queues some pings.
func (h *Host) Ping(n uint32) { h.tell('p', n, 0, nil) }

// Disconnect says goodbye.
func (h *Host) Disconnect(data uint32) { h.tell('x', data, 0, nil) }

// Send queues a message.
func (h *Host) Send(m world.Message) {
	flags := [...]uint32{world.Reliable: reliable, world.Sequenced: 0, world.Unsequenced: unsequenced}[m.Delivery]
	if m.StaysUnreliable {
		flags |= unreliableFragment
	}
	h.tell('m', uint32(m.Channel), flags, m.Data)
}

// Deliver puts a datagram in the host's socket.
func (h *Host) Deliver(datagram []byte) { h.tell('d', 0, 0, datagram) }

// Service lets the host work until it is idle, and returns the datagrams that it has sent.
func (h *Host) Service(now time.Duration) [][]byte {
	h.datagrams = nil
	state := h.ask('t', h.clockStart+uint32(now.Milliseconds()), nil)
	h.RoundTrip, h.Throttle = time.Duration(state.A)*time.Millisecond, int(state.B)
	return h.datagrams
}

// Compress range-codes src into dst and returns the length, or 0 if the result does not fit.
func (h *Host) Compress(dst, src []byte) int {
	return copy(dst, h.ask('z', uint32(len(dst)), src).data)
}

func (h *Host) tell(kind, a, b uint32, data []byte) {
	h.must(binary.Write(h.pipe, binary.NativeEndian, []uint32{kind, a, b, uint32(len(data))}))
	_, err := h.pipe.Write(data)
	h.must(err)
}

// ask takes in whatever happens until the answer.
func (h *Host) ask(kind, a uint32, data []byte) (r record) {
	h.tell(kind, a, 0, data)
	h.must(h.pipe.Flush())
	for {
		h.must(binary.Read(h.pipe, binary.NativeEndian, &r.header))
		r.data = make([]byte, r.Size)
		_, err := io.ReadFull(h.pipe, r.data)
		h.must(err)
		switch r.Kind {
		case 'd':
			h.datagrams = append(h.datagrams, r.data)
		case 'c', 'x':
			h.Connected, h.Data, h.Channels = r.Kind == 'c', r.A, int(r.B)
		case 'm':
			m := world.Message{Data: r.data, Channel: uint8(r.A), Delivery: world.Sequenced}
			if r.B&reliable != 0 {
				m.Delivery = world.Reliable
			} else if r.B&unsequenced != 0 {
				m.Delivery = world.Unsequenced
			}
			h.Messages = append(h.Messages, m)
		default:
			return r
		}
	}
}

func (h *Host) must(err error) {
	if err != nil {
		h.t.Fatalf("the libenet host has failed: %v", err)
	}
}
