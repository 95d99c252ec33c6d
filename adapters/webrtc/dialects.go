package webrtc

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc/dialect"
	"snaprelay/world"
)

const (
	// visitPatience is how long a signalling socket stays open. It outlasts a client that repeats its offers for 30 s.
	visitPatience = 40 * time.Second
	// mostRequests is several times what such a client sends.
	mostRequests = 64
)

var plainPath = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)

func checkDialects(dialects []dialect.Dialect) error {
	taken := map[string]bool{connectPath: true, socketPath: true}
	for _, d := range dialects {
		switch {
		case !plainPath.MatchString(d.Path):
			return fmt.Errorf("a dialect's path %q is not of the form /name", d.Path)
		case taken[d.Path]:
			return fmt.Errorf("a dialect's path %s is taken", d.Path)
		case d.Visit == nil:
			return fmt.Errorf("the dialect at %s has no Visit", d.Path)
		}
		taken[d.Path] = true
	}
	return nil
}

func (l *listener) routeDialect(routes *http.ServeMux, d dialect.Dialect) {
	serve, method := l.answerPost, "POST "
	if d.WebSocket {
		serve, method = l.holdSocket, "GET "
	} else {
		routes.Handle("OPTIONS "+d.Path, l.guard(preflight))
	}
	routes.Handle(method+d.Path, l.guard(func(w http.ResponseWriter, r *http.Request) *refusal {
		return serve(w, r, d.Visit(l.admitter(r)))
	}))
}

func (l *listener) admitter(r *http.Request) dialect.Admit {
	return func(offer string, p dialect.Plan) (*dialect.Handshake, *dialect.Refusal) {
		if len(p.Channels) == 0 || len(p.Channels) > 256 || p.Channels[0].Delivery != world.Reliable || p.Wrap == nil {
			return nil, &dialect.Refusal{Status: http.StatusInternalServerError, Reason: "the dialect's plan needs 1 to 256 channels, the first reliable, and a Wrap"}
		}
		h, refused := l.admit(r, offer, blueprint{
			hello: adapters.Hello{Channels: len(p.Channels)}, largestIn: p.LargestPacket, pace: p.Pace,
			codec: func(_, _ int, prober *prober) codec { return &plain{prober: prober, layout: p.Channels} },
			wrap: func(c *conn) adapters.Conn {
				wrapped := p.Wrap(struct{ dialect.Conn }{plainConn{c}}, l.options.MaxMessageBytes)
				if p.Pace.Rate > 0 {
					return dialectConn{wrapped, c} // what waited behind a streamed message would arrive faster than that
				}
				return streamingDialect{dialectConn{wrapped, c}}
			},
		})
		if refused != nil {
			return nil, &dialect.Refusal{Status: refused.status, Reason: refused.reason}
		}
		return h, nil
	}
}

func (l *listener) answerPost(w http.ResponseWriter, r *http.Request, signal dialect.Signaller) *refusal {
	request, unread := readRequest(w, r)
	if unread != nil {
		return unread
	}
	reply, refused := signal(request)
	if refused != nil {
		return &refusal{refused.Status, refused.Reason}
	}
	if reply != nil {
		respond(w, reply)
	}
	return nil
}

// reserveVisit counts the caller as a worker, because the HTTP server lets go of a WebSocket.
func (l *listener) reserveVisit() *refusal {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.life.Err() != nil:
		return refusedStopping
	case l.visits >= spareSockets/2:
		return refusedBusy
	}
	l.visits++
	l.workers.Add(1)
	return nil
}

func (l *listener) holdSocket(w http.ResponseWriter, r *http.Request, signal dialect.Signaller) *refusal {
	if refused := l.reserveVisit(); refused != nil {
		return refused
	}
	defer l.workers.Done()
	defer l.vacate(&l.visits)
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has checked the origin
	if err == nil {
		defer func() { _ = socket.CloseNow() }()
		l.converse(socket, r, signal)
	}
	return nil
}

func (l *listener) converse(socket *websocket.Conn, r *http.Request, signal dialect.Signaller) {
	socket.SetReadLimit(largestSignal)
	ctx, cancel := context.WithTimeout(l.life, visitPatience)
	defer cancel()
	for range mostRequests {
		_, request, err := socket.Read(ctx)
		if err != nil {
			return
		}
		reply, refused := signal(request)
		if refused != nil {
			l.junk.note(refused.Status)
			l.logRefusal(r, &refusal{refused.Status, refused.Reason})
		}
		if reply != nil && wsjson.Write(ctx, socket, reply) != nil {
			return
		}
	}
}
