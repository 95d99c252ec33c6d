package webrtc

import (
	"bytes"
	"context"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/pion/logging"
	"github.com/rs/zerolog"
)

// badSTUN counts the malformed STUN messages that pion's mux reports only as warnings.
type badSTUN struct {
	logging.LeveledLogger
	count *atomic.Uint64
}

func (b badSTUN) Warnf(string, ...any) { b.count.Add(1) }

// junkRequests counts what reaches the TCP port and is not HTTP, or is refused as the client's fault.
type junkRequests struct {
	atomic.Uint64
	warnings *warnings
	unparsed sync.Map // the connections that have sent bytes which no handler has seen yet
}

type connKey struct{}

// watch gives a server its handler, and the hooks that do the counting.
func (j *junkRequests) watch(server *http.Server, handler http.Handler, w *warnings) {
	j.warnings, server.ErrorLog = w, log.New(j, "", 0)
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	server.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateActive {
			j.unparsed.Store(c, nil)
		} else if _, unseen := j.unparsed.LoadAndDelete(c); unseen {
			j.Add(1)
		}
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.unparsed.Delete(r.Context().Value(connKey{}))
		handler.ServeHTTP(judgedResponse{w, j}, r)
	})
}

func (j *junkRequests) note(status int) {
	if status/100 == 4 && status != http.StatusTooManyRequests {
		j.Add(1)
	}
}

// Write takes the HTTP server's complaints, such as failed TLS handshakes.
func (j *junkRequests) Write(line []byte) (int, error) {
	j.Add(1)
	j.warnings.warn("a signalling request failed", func(e *zerolog.Event) { e.Bytes("error", bytes.TrimSpace(line)) })
	return len(line), nil
}

type judgedResponse struct {
	http.ResponseWriter
	junk *junkRequests
}

func (r judgedResponse) WriteHeader(status int) {
	r.junk.note(status)
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a WebSocket take over the connection.
func (r judgedResponse) Unwrap() http.ResponseWriter { return r.ResponseWriter }
