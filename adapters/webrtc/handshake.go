package webrtc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"

	pion "github.com/pion/webrtc/v4"
	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/internal/udp"
	"snaprelay/adapters/webrtc/dialect"
)

// refusal is why a client may not join, in words that it may be shown.
type refusal struct {
	status int
	reason string
}

var (
	refusedStopping = &refusal{http.StatusServiceUnavailable, "the relay is stopping"}
	refusedFull     = &refusal{http.StatusServiceUnavailable, "the relay is full"}
	refusedBusy     = &refusal{http.StatusTooManyRequests, "too many handshakes are pending; try again in a few seconds"}
)

// kindOf goes by the status, which is all that a dialect is sure to pass on.
func (l *listener) kindOf(r *refusal) adapters.Refusal {
	switch {
	case l.life.Err() != nil:
		return adapters.RefusedClosing
	case r.status == refusedFull.status:
		return adapters.RefusedFull
	case r.status == refusedBusy.status:
		return adapters.RefusedBusy
	case r.status == http.StatusForbidden:
		return adapters.RefusedOrigin
	case r.status == http.StatusUnauthorized:
		return adapters.RefusedToken
	}
	return adapters.RefusedHandshake
}

func (l *listener) refusedClient(why adapters.Refusal, client string) {
	from, _ := netip.ParseAddrPort(client) // net/http always gives ip:port
	l.Refused(why, udp.Unmapped(from))
}

func badOffer(err error) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf("the offer is unusable: %.200s", err)}
}

// admit answers an offer, and sees the connection through from there. The blueprint needs only its hello and codec.
func (l *listener) admit(r *http.Request, offer string, b blueprint) (*dialect.Handshake, *refusal) {
	offer, _, err := withoutCandidates(offer)
	if err != nil {
		return nil, badOffer(err)
	}
	seat, refused := l.reserve(r.RemoteAddr)
	if refused != nil {
		return nil, refused
	}
	defer l.workers.Done()
	seat.name = r.URL.Query().Get(attemptKey)
	b.options, b.lite, b.share = l.options, true, &share{socket: l.socket, candidates: l.candidates(r)}
	c, err := b.build()
	if err != nil {
		l.abandon(seat)
		return nil, &refusal{http.StatusInternalServerError, "the relay could not make a connection: " + err.Error()}
	}
	answer, err := c.answer(l.life, offer)
	if err != nil {
		c.free()
		l.abandon(seat)
		return nil, badOffer(err)
	}
	failed, client := make(chan struct{}), r.RemoteAddr
	l.workers.Go(func() {
		if !l.serve(c, b, seat, client) {
			close(failed)
		}
	})
	return &dialect.Handshake{Answer: answer, Failed: failed}, nil
}

func (c *conn) answer(ctx context.Context, offer string) (string, error) {
	if err := c.peer.SetRemoteDescription(pion.SessionDescription{Type: pion.SDPTypeOffer, SDP: offer}); err != nil {
		return "", err
	}
	answer, err := c.peer.CreateAnswer(nil)
	if err != nil {
		return "", err
	}
	gathered := pion.GatheringCompletePromise(c.peer)
	if err := c.peer.SetLocalDescription(answer); err != nil {
		return "", err
	}
	select {
	case <-gathered:
		return c.peer.LocalDescription().SDP, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// serve holds a connection's slots for as long as it needs them, and reports whether it opened.
func (l *listener) serve(c *conn, b blueprint, seat *reservation, client string) (opened bool) {
	defer l.follow(seat)()
	defer l.vacate(&l.peers)
	defer c.free()

	ctx, cancel := context.WithTimeout(seat.life, l.options.HandshakeTimeout)
	err := c.establish(ctx)
	cancel()
	l.settle(seat)
	if err == nil && seat.decided.Swap(true) {
		err = errFellBack
	}
	if err != nil {
		switch {
		case l.life.Err() != nil, errors.Is(err, errFellBack):
		case errors.Is(err, errDisplaced):
			l.refusedClient(adapters.RefusedBusy, client)
		case errors.Is(err, context.DeadlineExceeded):
			l.refusedClient(adapters.RefusedSlow, client)
		default:
			l.refusedClient(adapters.RefusedHandshake, client)
		}
		if l.life.Err() == nil && !errors.Is(err, errDisplaced) {
			l.warnings.warn("a WebRTC handshake did not finish; check that players can reach the advertised UDP address, or set the public address",
				func(e *zerolog.Event) {
					e.Str("client", client).Interface("advertised", c.share.candidates).Bool("udp_arrived", c.share.wire.Load() > 0).Err(err)
				})
		}
		return false
	}
	l.workers.Go(func() { c.keepInTouch(true) })
	defer l.remember(b.session, c)()
	var accepted adapters.Conn = c
	if b.wrap != nil {
		accepted = b.wrap(c)
	}
	l.handOver(c, accepted)
	return true
}

// handOver gives a connection to Accept, and waits for its end.
func (l *listener) handOver(c *conn, accepted adapters.Conn) {
	select {
	case l.accepted <- accepted:
	case <-l.life.Done():
	}
	select {
	case <-c.life.Done():
	case <-l.life.Done():
	}
}
