package bench

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/netem"
)

const (
	enetSocketBuffer = 256 << 10
	// readingTime lets the listener take in a tick's datagrams, so that the same tick sees their messages.
	readingTime = time.Millisecond
)

// tickedListener is an ENet host that reads its socket only when polled, as a
// real game does once a tick. Acknowledgements wait until then, so at most one
// reliable window leaves per tick. It serves sim.Host, which takes its connections from Poll.
type tickedListener struct {
	adapters.Listener
	gate      *netem.Gate
	accepting sync.WaitGroup

	mu     sync.Mutex
	joined []adapters.Conn
}

func listenTicked(o enet.Options) (adapters.Listener, error) {
	listener, err := enet.Listen(loopback, o)
	if err != nil {
		return nil, err
	}
	gate, err := netem.NewGate(listener.Addr(), enetSocketBuffer)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	l := &tickedListener{Listener: listener, gate: gate}
	l.accepting.Go(l.accept)
	return l, nil
}

func (l *tickedListener) accept() {
	for {
		conn, err := l.Accept(context.Background())
		if err != nil {
			return
		}
		l.mu.Lock()
		l.joined = append(l.joined, conn)
		l.mu.Unlock()
	}
}

// Poll implements sim.Poller.
func (l *tickedListener) Poll() (joined []adapters.Conn) {
	l.gate.Release()
	time.Sleep(readingTime)
	l.mu.Lock()
	defer l.mu.Unlock()
	joined, l.joined = l.joined, nil
	return joined
}

func (l *tickedListener) Addr() netip.AddrPort { return l.gate.Addr() }

func (l *tickedListener) Close() error {
	err := l.Listener.Close()
	l.accepting.Wait()
	l.gate.Close()
	return err
}
