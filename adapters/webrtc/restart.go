package webrtc

import (
	"encoding/json"
	"net/http"
	"sync"

	"golang.org/x/time/rate"
)

const (
	reconnectPath = "/reconnect"
	// A connection may restart ICE once a second, and this often at once.
	restartBurst = 5
)

var (
	refusedUnknown = &refusal{http.StatusNotFound, "the connection has ended"}
	refusedOften   = &refusal{http.StatusTooManyRequests, "this connection restarts too often; try again in a second"}
)

type reconnectRequest struct {
	Session string `json:"session"`
	SDP     string `json:"sdp"`
}

// session is an open connection whose client may restart ICE, as a browser must to use a new interface.
type session struct {
	conn     *conn
	restarts *rate.Limiter
	mu       sync.Mutex
}

// remember makes a connection known by its secret, if it has one.
func (l *listener) remember(secret string, c *conn) (forget func()) {
	if secret != "" {
		l.sessions.Store(secret, &session{conn: c, restarts: rate.NewLimiter(1, restartBurst)})
	}
	return func() { l.sessions.Delete(secret) }
}

func (l *listener) reconnect(w http.ResponseWriter, r *http.Request) *refusal {
	body, refused := readRequest(w, r)
	if refused != nil {
		return refused
	}
	var request reconnectRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return notAnOffer(err)
	}
	found, _ := l.sessions.Load(request.Session)
	s, ok := found.(*session)
	if !ok {
		return refusedUnknown
	}
	offer, _, err := withoutCandidates(request.SDP)
	if err != nil {
		return badOffer(err)
	}
	if !s.restarts.Allow() {
		return refusedOften
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conn
	transport := c.peer.SCTP().Transport().ICETransport()
	before, _ := transport.GetLocalParameters()
	c.share.advertise(l.candidates(r))
	answer, err := c.answer(c.life, offer)
	switch {
	case c.life.Err() != nil:
		return refusedUnknown
	case err != nil:
		return badOffer(err)
	}
	if after, _ := transport.GetLocalParameters(); after != before { // pion has forgotten them too
		c.share.route.forgetSenders()
	}
	respond(w, connectResponse{SDP: answer, Session: request.Session})
	return nil
}
