package webrtc

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"snaprelay/adapters"
)

const (
	// socketHeaders is a WebSocket frame's header, the lane's byte, and what TCP with timestamps adds beyond UDP.
	socketHeaders = 4 + 1 + 32 - 8
	tlsHeaders    = 22
	// longestQuiet is the most between two probes. A page counts on it.
	longestQuiet = 5 * time.Second
	// answerSlack is how late a probe's answer may be without a queue, for a page that reads between its frames.
	answerSlack = 100 * time.Millisecond
	// hopelessWait is the QueueTime at which unreliable messages are refused, as a full router would drop them.
	hopelessWait = 500 * time.Millisecond
)

// socketConn is a connection whose packets travel on a WebSocket, in place of data channels.
type socketConn struct{ *conn }

// Transport names what the player is really on.
func (socketConn) Transport() string { return "websocket" }

// newSocketConn returns an open connection, which owns the socket.
func newSocketConn(socket *websocket.Conn, o Options, hello adapters.Hello, remote netip.AddrPort, secure bool) socketConn {
	c := blueprint{options: o, hello: hello, codec: newFraming, share: &share{}}.newConn()
	c.share.route.open(remote, time.Now())
	c.open, c.overhead = true, c.codec.overhead()
	c.overhead.Datagram = socketHeaders + udpAndIPHeaders(remote)
	if secure {
		c.overhead.Datagram += tlsHeaders
	}
	c.pipe = &pipe{socket: socket, filled: make(chan struct{}, 1)}
	socket.SetReadLimit(1 + largestPacket)
	go func() {
		var workers sync.WaitGroup
		workers.Go(c.readSocket)
		workers.Go(c.writeSocket)
		c.keepProbing()
		_ = socket.CloseNow()
		workers.Wait()
		close(c.freed)
	}()
	return socketConn{c}
}

// pipe holds packets until TCP takes them. It is guarded by its connection's lock.
type pipe struct {
	socket  *websocket.Conn
	filled  chan struct{}
	waiting [lanes][]queued
	bytes   [lanes]int
	turn    lane
	// writingSince is when the write in progress began, or zero.
	writingSince time.Time
	// quiet counts the rounds of keepProbing for which the reader has waited. It is negative while the reader is busy.
	quiet atomic.Int64
}

type queued struct {
	message []byte
	since   time.Time
}

func (p *pipe) add(to lane, packet []byte) {
	p.waiting[to] = append(p.waiting[to], queued{append([]byte{byte(to)}, packet...), time.Now()})
	p.bytes[to] += len(packet)
	select {
	case p.filled <- struct{}{}:
	default:
	}
}

// next lets the lanes take turns, so that state does not wait behind a large message. It returns nil if both are empty.
func (p *pipe) next() []byte {
	for range lanes {
		l := p.turn
		if p.turn = (l + 1) % lanes; len(p.waiting[l]) > 0 {
			message := p.waiting[l][0].message
			p.waiting[l][0] = queued{}
			p.waiting[l] = p.waiting[l][1:]
			p.bytes[l] -= len(message) - 1
			p.writingSince = time.Now()
			return message
		}
	}
	p.turn, p.writingSince = reliableLane, time.Time{}
	return nil
}

// socketWait is how long a WebSocket keeps packets waiting. TCP drops nothing, and a proxy on the way hides its
// queue from the socket, so it also counts how overdue the oldest unanswered probe is.
func (c *conn) socketWait() (wait time.Duration) {
	if c.pipe == nil {
		return 0
	}
	now := time.Now()
	if since := c.pipe.writingSince; !since.IsZero() {
		if state := c.pipe.waiting[unreliableLane]; len(state) > 0 && state[0].since.Before(since) {
			since = state[0].since
		}
		wait = now.Sub(since)
	}
	if p := c.prober; p.probes.Answered > 0 && p.settled < p.probes.Sent {
		kept := uint64(len(p.sentAt))
		oldest := p.probes.Sent - min(p.probes.Sent-p.settled, kept)
		wait = max(wait, now.Sub(p.start)-p.sentAt[oldest%kept]-2*p.quickest-answerSlack)
	}
	return wait
}

// writeSocket leaves a failure to the reader, which first hands over all that has arrived.
func (c *conn) writeSocket() {
	for {
		c.mu.Lock()
		message := c.pipe.next()
		c.mu.Unlock()
		if message == nil {
			select {
			case <-c.pipe.filled:
				continue
			case <-c.life.Done():
				return
			}
		}
		if c.pipe.socket.Write(context.Background(), websocket.MessageBinary, message) != nil {
			return
		}
		c.share.wire.Add(uint64(len(message) - 1 + c.overhead.Datagram))
	}
}

func (c *conn) readSocket() {
	for {
		c.pipe.quiet.Store(0)
		kind, message, err := c.pipe.socket.Read(context.Background())
		c.pipe.quiet.Store(-1 << 62)
		switch {
		case errors.Is(err, websocket.ErrMessageTooBig):
			err = errors.New("a packet is too large")
		case err != nil:
			c.fail(errDropped)
			return
		case kind != websocket.MessageBinary || len(message) == 0 || lane(message[0]) >= lanes:
			err = errors.New("a WebSocket message names no data channel")
		default:
			c.share.heard.Add(uint64(len(message) - 1 + c.overhead.Datagram))
			c.share.route.hear(message, c.Remote(), time.Now())
			c.arrive(lane(message[0]), message[1:])
			continue
		}
		c.mu.Lock()
		c.reject(err)
		c.mu.Unlock()
		return
	}
}

// keepProbing makes an idle peer speak and ends a silent one, until the connection ends.
// The library's own pings will not do: they end a connection that stalls for 5 s.
func (c *conn) keepProbing() {
	interval := min(longestQuiet, c.options.Timeout/checksPerTimeout)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-c.life.Done():
			return
		case <-ticker.C:
		}
		c.mu.Lock()
		if c.pipe.quiet.Add(1) > int64(c.options.Timeout/interval) {
			c.abort(errSilent)
		} else if c.ended == nil && c.buffered(unreliableLane) < unreliableWindow {
			var probe batch
			c.codec.packProbe(&probe, c.prober.take(time.Now()))
			c.write(unreliableLane, probe.packets[unreliableLane][0].bytes)
		}
		c.mu.Unlock()
	}
}
