package webrtc

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/coder/websocket"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/udp"
)

const (
	socketPath = "/socket"
	// attemptKey is the query parameter by which a WebSocket names the offer that it replaces.
	attemptKey = "attempt"
	// refusalCodes plus an HTTP status is the close code of a refusal, because a page cannot see the status of a WebSocket.
	refusalCodes = 4000
)

var (
	errFellBack   = errors.New("the player fell back to a WebSocket")
	refusedOpened = &refusal{http.StatusConflict, "this player's data channels have opened after all"}
)

// attempt is an offer whose sender may yet fall back. Only one of the two reaches the host.
type attempt struct {
	name    string
	decided atomic.Bool
	vacated chan struct{}
}

// follow lets a WebSocket find a handshake, until the function that it returns is called.
func (l *listener) follow(seat *reservation) (forget func()) {
	if seat.name == "" {
		return func() {}
	}
	seat.vacated = make(chan struct{})
	l.attempts.Store(seat.name, seat)
	return func() {
		l.attempts.CompareAndDelete(seat.name, seat)
		close(seat.vacated)
	}
}

// supersede ends the handshake of that name, if there is one, and waits until its slots are free.
func (l *listener) supersede(name string) *refusal {
	found, ok := l.attempts.Load(name)
	if !ok {
		return nil
	}
	seat := found.(*reservation)
	if seat.decided.Swap(true) {
		return refusedOpened
	}
	seat.end(errFellBack)
	<-seat.vacated
	return nil
}

func (l *listener) acceptSocket(w http.ResponseWriter, r *http.Request) *refusal {
	if refused := l.reserveVisit(); refused != nil {
		return refused
	}
	defer l.workers.Done()
	defer l.vacate(&l.visits)
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has checked the origin
	if err != nil {
		return nil // Accept has answered
	}
	if refused := l.admitSocket(socket, r); refused != nil {
		l.junk.note(refused.status)
		l.logRefusal(r, refused)
		_ = socket.Close(websocket.StatusCode(refusalCodes+refused.status), refused.reason) // it frees the socket either way
	}
	return nil
}

func (l *listener) admitSocket(socket *websocket.Conn, r *http.Request) *refusal {
	query := r.URL.Query()
	hello, err := helloIn(query)
	if err != nil {
		return &refusal{http.StatusBadRequest, err.Error()}
	}
	if refused := l.supersede(query.Get(attemptKey)); refused != nil {
		return refused
	}
	seat, refused := l.reserve(r.RemoteAddr)
	if refused != nil {
		return refused
	}
	defer l.workers.Done()
	l.settle(seat)
	if socket.Write(l.life, websocket.MessageBinary, nil) != nil { // the welcome
		l.vacate(&l.peers)
		_ = socket.CloseNow()
		return nil
	}
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http always gives ip:port
	c := newSocketConn(socket, l.options, hello, udp.Unmapped(remote), r.TLS != nil)
	l.workers.Go(func() {
		defer l.vacate(&l.peers)
		defer c.free()
		l.handOver(c.conn, c)
	})
	return nil
}

func helloIn(query url.Values) (adapters.Hello, error) {
	version, versionErr := strconv.ParseUint(query.Get("version"), 10, 16)
	data, dataErr := strconv.ParseUint(query.Get("data"), 10, 32)
	channels, channelsErr := strconv.ParseUint(query.Get("channels"), 10, 16)
	hello := adapters.Hello{Data: uint32(data), Channels: int(channels)}
	switch {
	case versionErr == nil && version != protocolVersion:
		return hello, fmt.Errorf("this relay speaks version %d of the protocol, not %d", protocolVersion, version)
	case versionErr != nil || dataErr != nil || channelsErr != nil:
		return hello, errors.New("the query needs the numbers version, data and channels")
	}
	return hello, checkHello(hello)
}
