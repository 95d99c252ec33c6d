package adaptertest

import (
	"context"
	"errors"
	"net"

	"snaprelay/adapters"
	"snaprelay/world"
)

func checkHello(s *session) {
	if !s.listener.Addr().IsValid() {
		s.Error("the listener has no address")
	}
	for _, hello := range []adapters.Hello{{Data: 0, Channels: 1}, {Data: 0xfedcba98, Channels: 255}} {
		dialing, listening := s.connect(hello)
		for _, e := range []*end{dialing, listening} {
			if e.Hello() != hello {
				s.Fatalf("Hello is %+v, want %+v", e.Hello(), hello)
			}
			if !e.Remote().IsValid() {
				s.Error("Remote is no address")
			}
			if o := e.Overhead(); o.Datagram < 28 || o.Message < 0 || o.Piece < 0 || o.Payload < 500 {
				s.Errorf("Overhead is %+v", o)
			}
			checkChannels(s, e, e.other)
		}
	}
}

func checkSeveralConnections(s *session) {
	var ends []*end
	for number := range 3 {
		dialing, listening := s.connect(adapters.Hello{Data: uint32(number), Channels: 1})
		ends = append(ends, dialing, listening)
	}
	for number, e := range ends {
		s.send(e, world.Message{Data: numbered(number, 50)})
		e.Flush()
	}
	for number, e := range ends {
		s.expect(e.other, []world.Message{{Data: numbered(number, 50)}})
	}
	s.closeAndAwait(ends[0], 1)
	for number, e := range ends[2:] {
		s.exchange(e, world.Message{Data: numbered(number, 60)})
	}
}

// closeAndAwait closes one end, and expects the other to learn of it with the data.
func (s *session) closeAndAwait(from *end, data uint32) {
	s.Helper()
	ctx, cancel := context.WithCancel(s.context())
	returned := make(chan struct{})
	defer func() {
		cancel()
		<-returned
	}()
	from.closed = true
	go func() {
		defer close(returned)
		from.Close(ctx, data)
	}()
	to := from.other
	s.await(to, "the disconnect", func() bool { return to.ended != nil })
	if to.ended.Data != data || to.ended.Cause != nil {
		s.Errorf("ended as %q, want a disconnect with data %d", to.ended, data)
	}
	if !s.Lossy { // the last acknowledgement is sent only once
		if <-returned; ctx.Err() != nil {
			s.Error("Close waited for its context after the other end had the disconnect")
		}
	}
}

func checkCloseDeliversFirst(s *session, from, to *end) {
	last := []world.Message{{Data: numbered(0, s.largest(200_000))}, {Data: []byte("you were kicked")}}
	for _, m := range last {
		s.send(from, m)
	}
	from.Flush()
	s.closeAndAwait(from, 0xdeadbeef)
	s.expect(to, last)

	var ended *adapters.Ended
	if err := to.Send(world.Message{}); !errors.As(err, &ended) {
		s.Errorf("Send after the end: %v, want an *Ended", err)
	}
	to.Flush()
	if more, err := to.Receive(nil); len(more) > 0 || !errors.As(err, &ended) || ended.Data != 0xdeadbeef {
		s.Errorf("Receive after the end: %d messages, %v", len(more), err)
	}
	ctx := s.context()
	if to.close(ctx, 0); ctx.Err() != nil {
		s.Error("Close of an ended connection waited for its context")
	}
}

func checkCloseGivesUp(s *session, from, to *end) {
	s.send(from, world.Message{Data: numbered(0, s.largest(200_000))})
	from.Flush()
	from.close(endedContext(), 3)
	if !s.Lossy || s.Virtual { // after a lost notice only a long timeout ends the other side
		s.await(to, "the end", func() bool { return to.ended != nil })
	}
}

func checkEndedContext(s *session) {
	if _, err := s.listener.Accept(endedContext()); !errors.Is(err, context.Canceled) {
		s.Errorf("Accept with an ended context: %v", err)
	}
	if conn, err := s.dial(endedContext(), defaultHello); err == nil {
		conn.Close(endedContext(), 0)
		s.Error("Dial with an ended context succeeded")
	}
}

func checkListenerClose(s *session) {
	dialing, listening := s.connect(defaultHello)
	s.exchange(listening, world.Message{Data: []byte("open")})
	ctx, waiting := s.context(), make(chan error, 1)
	go func() {
		_, err := s.listener.Accept(ctx)
		waiting <- err
	}()
	s.exchange(dialing, world.Message{Data: []byte("gives Accept time to block")})
	if err := s.listener.Close(); err != nil {
		s.Errorf("Close: %v", err)
	}
	_, after := s.listener.Accept(ctx)
	if during := <-waiting; !errors.Is(during, net.ErrClosed) || !errors.Is(after, net.ErrClosed) {
		s.Errorf("Accept returned %v during Close and %v after it, want net.ErrClosed", during, after)
	}
	s.await(listening, "the listening end to end", func() bool { return listening.ended != nil })
	if !s.Lossy || s.Virtual {
		s.await(dialing, "the dialing end to end", func() bool { return dialing.ended != nil })
	}
}
