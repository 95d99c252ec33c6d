package webrtc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	pion "github.com/pion/webrtc/v4"

	"snaprelay/adapters"
)

// udpPatience is how long a dialer waits for any answer over UDP before it tries a WebSocket.
const udpPatience = 3 * time.Second

// WebSocketDialer is Dialer without the attempt at UDP.
func WebSocketDialer(url string, o Options) adapters.Dialer {
	return dialerBy((*dialer).dialSocket, url, o)
}

// establishOrFallBack waits for the data channels, and returns a WebSocket instead if no UDP is answered and the relay takes one.
func (d *dialer) establishOrFallBack(ctx context.Context, c *conn) (fallback adapters.Conn, err error) {
	established := make(chan error, 1)
	go func() { established <- c.establish(ctx) }()
	select {
	case err := <-established:
		return nil, err
	case <-time.After(udpPatience):
	}
	if d.options.Via.IsValid() || c.peer.ICEConnectionState() == pion.ICEConnectionStateConnected {
		return nil, <-established
	}
	fallback, socketErr := d.dialSocket(ctx, c.hello)
	if socketErr == nil {
		d.options.Log.Warn().Msg("UDP does not get through to the relay, so this player is on a WebSocket, where a lost packet delays all that follows")
		c.free()
		<-established
		return fallback, nil
	}
	if err := <-established; err != nil {
		return nil, fmt.Errorf("%w; a WebSocket failed too: %w", err, socketErr)
	}
	return nil, nil
}

func (d *dialer) dialSocket(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
	if err := cmp.Or(ctx.Err(), checkHello(hello)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, d.options.HandshakeTimeout)
	defer cancel()
	endpoint := d.endpoint.JoinPath("..", socketPath)
	endpoint.RawQuery = url.Values{
		"version": {strconv.Itoa(protocolVersion)}, "data": {fmt.Sprint(hello.Data)}, "channels": {strconv.Itoa(hello.Channels)}, attemptKey: {d.attempt},
	}.Encode()
	options := websocket.DialOptions{HTTPClient: &d.client}
	if d.options.Token != "" {
		options.HTTPHeader = http.Header{"Authorization": {"Bearer " + d.options.Token}}
	}
	var remote netip.AddrPort
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { remote = addrPortOf(got.Conn.RemoteAddr()) }})
	socket, response, err := websocket.Dial(traced, endpoint.String(), &options) //nolint:bodyclose // Dial has closed it
	if err != nil && response != nil && response.Body != nil {
		reason, _ := io.ReadAll(response.Body) // Dial keeps at most 1 KiB
		return nil, refusedWith(response.StatusCode, string(reason))
	} else if err != nil {
		return nil, fmt.Errorf("the relay is unreachable: %w", err)
	}
	if _, _, err := socket.Read(ctx); err != nil { // the welcome
		_ = socket.CloseNow()
		if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Code > refusalCodes {
			return nil, refusedWith(int(closed.Code)-refusalCodes, closed.Reason)
		}
		return nil, fmt.Errorf("the relay's WebSocket gave no welcome: %w", err)
	}
	return newSocketConn(socket, d.options, hello, remote, endpoint.Scheme == "https"), nil
}

func refusedWith(status int, reason string) error {
	return fmt.Errorf("the relay refused with status %d: %.200q", status, strings.TrimSpace(reason))
}
