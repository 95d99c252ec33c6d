package server

import (
	"context"
	"errors"
	"strings"
	"sync"
	"syscall"
	"time"

	"snaprelay/adapters"
	"snaprelay/internal/serve/pipeline"
)

// The relay never calls the host on its own account, since the game would see a player.
// What it knows comes from the players' own connections, and from their attempts to make one.

// HostState is whether the host answers.
type HostState string

// The states.
const (
	HostUnknown HostState = "unknown" // no player has needed it yet
	HostUp      HostState = "up"      // it is answering, or did when it was last needed
	HostDown    HostState = "down"
)

// hostPatience is how long a host may leave a join unanswered before that counts against it.
const hostPatience = 2 * time.Second

// withoutContext takes out of an error the words that mean nothing to an operator.
var withoutContext = strings.NewReplacer(" ("+context.Canceled.Error()+")", "", " ("+context.DeadlineExceeded.Error()+")", "")

// Host is what the relay knows of the game's host.
type Host struct {
	State HostState
	// LastAnswer is zero if there has been none.
	LastAnswer time.Time
	// Answering and Silent count the players' connections to it, and Waiting the joins that it is late to answer.
	Answering, Silent, Waiting int
	// FailedJoins counts those that it refused or did not answer. LastFailure and Failure describe the newest.
	FailedJoins uint64
	LastFailure time.Time
	Failure     string
}

// hostWatch keeps what the connections that have ended, and the attempts, have shown.
type hostWatch struct {
	mu      sync.Mutex
	known   Host
	doubted time.Time // the last moment at which it is known to have owed an answer
	calls   map[*time.Time]struct{}
}

// call notes the start of an attempt. settle must follow.
func (w *hostWatch) call(now time.Time) *time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls == nil {
		w.calls = map[*time.Time]struct{}{}
	}
	w.calls[&now] = struct{}{}
	return &now
}

// settle notes how an attempt ended, and returns its error if the host is to blame for that.
func (w *hostWatch) settle(called *time.Time, now time.Time, err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.calls, called)
	ended, _ := errors.AsType[*adapters.Ended](err)
	switch {
	case err == nil:
		w.known.LastAnswer = now
		return nil
	case errors.Is(err, pipeline.ErrPanic),
		errors.Is(err, context.Canceled) && !errors.Is(err, syscall.ECONNREFUSED) && now.Sub(*called) < hostPatience:
		return nil
	case ended != nil && ended.Cause == nil: // a refusal is an answer
		w.known.LastAnswer = now
	default:
		w.doubted = now
	}
	w.known.FailedJoins++
	w.known.LastFailure, w.known.Failure = now, withoutContext.Replace(err.Error())
	return err
}

func (w *hostWatch) parted(gone pipeline.Departure) {
	w.mu.Lock()
	defer w.mu.Unlock()
	weigh(gone.Host, time.Now(), &w.known.LastAnswer, &w.doubted)
}

// weigh moves on the times of the host's last answer, and of its last failure to give one.
func weigh(c pipeline.Contact, now time.Time, answered, doubted *time.Time) {
	switch {
	case !c.Made:
	case c.Heard.IsZero() && c.Overdue:
		*doubted = now
	case c.Heard.IsZero():
		*answered = now
	case c.Overdue:
		// A host that has restarted never answers its old connections, so their silence is dated from its start.
		*answered, *doubted = latest(*answered, c.Heard), latest(*doubted, c.Heard.Add(hostPatience))
	default:
		*answered = latest(*answered, c.Heard)
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Host returns what is known of the host.
func (s *Server) Host() Host {
	var contacts []pipeline.Contact
	for _, p := range s.Players() {
		contacts = append(contacts, p.HostContact())
	}
	return s.host.judge(time.Now(), contacts)
}

func (w *hostWatch) judge(now time.Time, contacts []pipeline.Contact) Host {
	w.mu.Lock()
	defer w.mu.Unlock()
	h, doubted := w.known, w.doubted
	for _, c := range contacts {
		if weigh(c, now, &h.LastAnswer, &doubted); c.Overdue {
			h.Silent++
		} else if c.Made {
			h.Answering++
		}
	}
	for called := range w.calls {
		if now.Sub(*called) >= hostPatience {
			h.Waiting, doubted = h.Waiting+1, now
		}
	}
	switch {
	case h.Answering > 0: // a host that is full ignores newcomers
		h.State = HostUp
	case doubted.After(h.LastAnswer):
		h.State = HostDown
	case h.LastAnswer.IsZero():
		h.State = HostUnknown
	default:
		h.State = HostUp
	}
	return h
}
