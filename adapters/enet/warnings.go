package enet

import (
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const warningInterval = 10 * time.Second

// warnings limits what the network can make an endpoint log.
type warnings struct {
	log   zerolog.Logger
	mu    sync.Mutex
	kinds map[string]*repeats
}

type repeats struct {
	logged     time.Time
	suppressed int
}

// warn logs a message unless the same one was logged recently. Messages come
// from a fixed set; whatever else varies belongs in the fields.
func (w *warnings) warn(message string, fields func(*zerolog.Event)) {
	w.warnTo(w.log, message, fields)
}

func (w *warnings) warnTo(log zerolog.Logger, message string, fields func(*zerolog.Event)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kinds == nil {
		w.kinds = map[string]*repeats{}
	}
	kind := w.kinds[message]
	if kind != nil && time.Since(kind.logged) < warningInterval {
		kind.suppressed++
		return
	}
	event := log.Warn().Func(fields)
	if kind != nil && kind.suppressed > 0 {
		event.Int("suppressed", kind.suppressed)
	}
	event.Msg(message)
	w.kinds[message] = &repeats{logged: time.Now()}
}
