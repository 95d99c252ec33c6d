package netem

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

// Stream forwards TCP to one target, and passes on the target's bytes no faster than a rate. What waits is
// in the system's buffers, which are large on loopback: it stands for a bloated link or a proxy.
type Stream struct {
	front   *net.TCPListener
	stop    context.CancelFunc
	running sync.WaitGroup
	// Outage stops both directions while it is locked.
	Outage sync.RWMutex
}

// NewStream starts a proxy on a free port of 127.0.0.1. The rate is in bytes a second.
func NewStream(target netip.AddrPort, rate int64) (*Stream, error) {
	front, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	s := &Stream{front: front, stop: stop}
	s.running.Go(func() {
		for client, err := front.Accept(); err == nil; client, err = front.Accept() {
			upstream, err := net.Dial("tcp", target.String())
			if err != nil {
				client.Close()
				continue
			}
			context.AfterFunc(life, func() { client.Close(); upstream.Close() })
			s.running.Go(func() { s.carry(upstream, client, 1<<40) })
			s.running.Go(func() { s.carry(client, upstream, rate) })
		}
	})
	return s, nil
}

// Addr returns the address that clients connect to.
func (s *Stream) Addr() netip.AddrPort { return s.front.Addr().(*net.TCPAddr).AddrPort() }

// Close ends every connection. No outage may be under way.
func (s *Stream) Close() {
	s.front.Close()
	s.stop()
	s.running.Wait()
}

func (s *Stream) carry(to io.WriteCloser, from io.Reader, rate int64) {
	const segment, catchUp = 1400, 20 * time.Millisecond
	defer to.Close()
	buffer, free := make([]byte, segment), time.Now()
	for {
		n, err := from.Read(buffer)
		if earliest := time.Now().Add(-catchUp); free.Before(earliest) {
			free = earliest
		}
		free = free.Add(time.Duration(n) * time.Second / time.Duration(rate))
		time.Sleep(time.Until(free))
		s.Outage.RLock()
		_, writeErr := to.Write(buffer[:n])
		s.Outage.RUnlock()
		if err != nil || writeErr != nil {
			return
		}
	}
}
