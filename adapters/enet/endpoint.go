package enet

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"snaprelay/internal/lab/libenet"
)

// datagramsPerTurn bounds how long the reader keeps senders waiting for the lock.
const datagramsPerTurn = 64

var errTimedOut = errors.New("the other end stopped answering")

// role is what differs between listening and dialing. Its methods run under the endpoint's lock.
type role interface {
	connected(s *slot, data uint32)
	// observe sees every datagram's outcome, for what never becomes an event.
	observe(libenet.Turn)
}

// endpoint drives one libenet host on one socket.
type endpoint struct {
	options  Options
	role     role
	socket   *net.UDPConn
	raw      syscall.RawConn
	reader   sync.WaitGroup
	warnings warnings

	mu      sync.Mutex
	host    *libenet.Host // nil once closed
	slots   []slot
	touched []*slot // heard from in this turn
	conns   int
}

// slot is one peer of the host, from the first datagram of its handshake.
type slot struct {
	peer    *libenet.Peer
	conn    *conn // nil while connecting or being refused
	timer   *time.Timer
	wakeAt  time.Time // zero when the timer is not running
	touched bool
}

func newEndpoint(local netip.AddrPort, slots int, o Options) (*endpoint, error) {
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(local))
	if err != nil {
		return nil, err
	}
	e := &endpoint{options: o, socket: socket, slots: make([]slot, slots), warnings: warnings{log: o.Log}}
	if err := errors.Join(socket.SetReadBuffer(socketBuffer), socket.SetWriteBuffer(socketBuffer)); err != nil {
		o.Log.Debug().Err(err).Msg("socket buffers keep their default size")
	}
	if err := e.createHost(); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	for i := range e.slots {
		e.slots[i].peer = e.host.Peer(i)
	}
	return e, nil
}

func (e *endpoint) createHost() (err error) {
	if e.raw, err = e.socket.SyscallConn(); err != nil {
		return err
	}
	// The descriptor stays valid because close destroys the host before the socket.
	var descriptor uintptr
	if err = e.raw.Control(func(fd uintptr) { descriptor = fd }); err != nil {
		return err
	}
	e.host, err = libenet.NewHost(descriptor, libenet.Config{
		Peers:       len(e.slots),
		MTU:         e.options.MTU,
		Compression: compressors[e.options.Compression],
		Checksum:    e.options.Checksum,
		// Above our own limit, which ends the connection with a reason where libenet's would stall it.
		MaxWaiting: 2 * e.options.receiveLimit(),
	})
	return err
}

// start reads the socket until close.
func (e *endpoint) start(r role) {
	e.role = r
	e.reader.Go(func() {
		// Returning false parks the goroutine until the socket is readable. Read fails only on close.
		_ = e.raw.Read(func(uintptr) bool {
			for more := true; more; {
				e.mu.Lock()
				more = e.host != nil && e.readTurn()
				e.mu.Unlock()
			}
			return false
		})
	})
}

// readTurn handles waiting datagrams, answers each sender once, and reports whether more may be waiting.
func (e *endpoint) readTurn() (more bool) {
	more = true
	for i := 0; more && i < datagramsPerTurn; i++ {
		more = e.service(nil)
	}
	e.flushTouched()
	return more
}

func (e *endpoint) service(due *libenet.Peer) (more bool) {
	turn := e.host.Service(due)
	e.noteAnswers(turn)
	e.handle(turn.Event, e.timeoutCause())
	e.handleQueued()
	e.role.observe(turn)
	if turn.Sender != nil {
		s := &e.slots[turn.Sender.Slot()]
		if s.conn != nil {
			s.conn.checkWaiting()
			e.checkCompression(turn)
		}
		if s.peer.Connected() {
			e.touch(s)
		} else {
			e.flush(s) // a goodbye becomes an event only once it is acknowledged
		}
	}
	return !turn.Drained
}

func (e *endpoint) noteAnswers(turn libenet.Turn) {
	if !e.options.Probe {
		return
	}
	for number := range turn.Answers() {
		if c := e.slots[turn.Sender.Slot()].conn; c != nil {
			c.prober.answer(number, time.Now())
		}
	}
}

func (e *endpoint) handleQueued() {
	for event, ok := e.host.NextEvent(); ok; event, ok = e.host.NextEvent() {
		e.handle(event, nil)
	}
}

// handle applies an event. If it is a disconnect, cause is the reason.
func (e *endpoint) handle(event libenet.Event, cause error) {
	if event.Type == libenet.None {
		return
	}
	s := &e.slots[event.Peer.Slot()]
	switch {
	case event.Type == libenet.Connect && s.peer.Connected():
		e.role.connected(s, event.Data)
	case event.Type == libenet.Receive && s.conn != nil:
		s.conn.arrived(event)
	case event.Type == libenet.Disconnect:
		s.peer.Reset()
		e.release(s, event.Data, cause)
	}
}

func (e *endpoint) touch(s *slot) {
	if !s.touched {
		s.touched = true
		e.touched = append(e.touched, s)
	}
}

func (e *endpoint) flushTouched() {
	for _, s := range e.touched {
		s.touched = false
		e.flush(s)
	}
	e.touched = e.touched[:0]
}

// flush sends what libenet has queued for one peer, publishes the result and sets the peer's timer.
func (e *endpoint) flush(s *slot) {
	if s.conn != nil && s.peer.Connected() {
		s.conn.holdThrottle()
		s.conn.prober.flush(s.peer)
		s.conn.publish()
	} else {
		s.peer.Flush()
	}
	e.handleQueued()
	if !s.peer.Free() {
		e.schedule(s)
	}
}

// schedule only ever moves a timer earlier: waking for nothing now and then
// costs less than resetting it for every datagram.
func (e *endpoint) schedule(s *slot) {
	wait := max(s.peer.Due(), time.Millisecond)
	at := time.Now().Add(wait)
	if !s.wakeAt.IsZero() && s.wakeAt.Sub(at) < time.Millisecond {
		return
	}
	s.wakeAt = at
	if s.timer == nil {
		s.timer = time.AfterFunc(wait, func() { e.wake(s) })
	} else {
		s.timer.Reset(wait)
	}
}

func (e *endpoint) wake(s *slot) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.wakeAt = time.Time{}
	if e.host == nil || s.peer.Free() {
		return
	}
	if s.peer.Due() > 0 {
		e.schedule(s)
		return
	}
	e.readTurn() // an acknowledgement that is already here saves a resend
	e.service(s.peer)
	e.touch(s)
	e.flushTouched()
}

// drop ends a connection at once, with one unreliable goodbye.
func (e *endpoint) drop(s *slot, data uint32, cause error) {
	s.peer.DisconnectNow(data)
	e.release(s, 0, cause)
}

func (e *endpoint) release(s *slot, data uint32, cause error) {
	if s.conn != nil {
		s.conn.end(data, cause)
		s.conn = nil
		e.conns--
	}
}

// close drops every peer and frees everything. It may be called again.
func (e *endpoint) close() error {
	e.mu.Lock()
	if e.host == nil {
		e.mu.Unlock()
		return nil
	}
	for i := range e.slots {
		s := &e.slots[i]
		if s.timer != nil {
			s.timer.Stop()
		}
		if !s.peer.Free() {
			e.drop(s, 0, net.ErrClosed)
		}
	}
	e.host.Destroy()
	e.host = nil
	e.mu.Unlock()

	err := e.socket.Close()
	e.reader.Wait()
	return err
}
