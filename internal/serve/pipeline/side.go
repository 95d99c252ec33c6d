package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"snaprelay/adapters"
	"snaprelay/shaping"
)

// side is one of the two connections, with the shaper that sends on it.
type side struct {
	name   string
	conn   adapters.Conn
	shaper *shaping.Shaper
	ended  *adapters.Ended
	// slowed is what the connection's brake was last told, and braked that it has been told anything.
	slowed, braked bool

	negotiator adapters.Negotiator // nil if conn is none
	carried    adapters.Terms      // what the other side has been told of this one
	added      time.Duration       // to the round trip that this side's other end reads
}

func (s *side) attach(conn adapters.Conn) {
	s.conn = conn
	s.negotiator, _ = adapters.As[adapters.Negotiator](conn)
}

// pump sends what may leave. A connection that has ended is left for receive to
// find, since its last messages come first.
func (s *side) pump(now time.Time) (time.Time, error) {
	wake, err := s.shaper.Pump(now)
	if err != nil && !isEnded(err) {
		return time.Time{}, s.blame(err)
	}
	return wake, nil
}

func (s *side) blame(err error) error { return fmt.Errorf("toward the %s: %w", s.name, err) }

func isEnded(err error) bool {
	_, ended := errors.AsType[*adapters.Ended](err)
	return ended
}

// drain reports whether every waiting message was given to the transport before ctx ended.
func (s *side) drain(ctx context.Context) bool {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		wake, err := s.shaper.Pump(time.Now())
		if err != nil || s.shaper.Waiting() == 0 {
			return err == nil
		}
		if _, err := s.conn.Receive(nil); err != nil {
			return false
		}
		setTimer(timer, wake)
		select {
		case <-s.conn.Ready():
		case <-timer.C:
		case <-ctx.Done():
			return false
		}
	}
}

func setTimer(timer *time.Timer, at time.Time) {
	if at.IsZero() {
		timer.Stop()
	} else {
		timer.Reset(time.Until(at))
	}
}
