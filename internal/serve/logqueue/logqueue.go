// Package logqueue stands between the log and its destination, so that a
// destination which stalls or fails costs only lines.
//
// It is not zerolog's diode, which writes to standard error itself when writers
// collide, can miss a wake-up, and counts its drops only once the stall is over.
package logqueue

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"
)

const (
	mostLines = 4096
	mostBytes = 4 << 20
)

// Queue is an io.Writer that never waits and never fails. Each Write is one line.
type Queue struct {
	lines   chan []byte
	bytes   atomic.Int64
	dropped atomic.Uint64
	closing chan struct{}
	done    chan struct{}
}

// New starts to copy lines to out. When out takes lines again after some were lost, resumed is told how many. It may log.
func New(out io.Writer, resumed func(lost uint64)) *Queue {
	q := &Queue{lines: make(chan []byte, mostLines), closing: make(chan struct{}), done: make(chan struct{})}
	go q.copyTo(out, resumed)
	return q
}

func (q *Queue) Write(line []byte) (int, error) {
	if q.bytes.Add(int64(len(line))) <= mostBytes {
		select {
		case q.lines <- bytes.Clone(line):
			return len(line), nil
		default:
		}
	}
	q.bytes.Add(-int64(len(line)))
	q.dropped.Add(1)
	return len(line), nil
}

// Dropped counts the lines that found the queue full, or that the destination refused.
func (q *Queue) Dropped() uint64 { return q.dropped.Load() }

func (q *Queue) copyTo(out io.Writer, resumed func(uint64)) {
	defer close(q.done)
	var reported uint64
	for {
		select {
		case line := <-q.lines:
			q.bytes.Add(-int64(len(line)))
			if _, err := out.Write(line); err != nil {
				q.dropped.Add(1)
			} else if dropped := q.Dropped(); dropped > reported && len(q.lines) == 0 {
				resumed(dropped - reported)
				reported = dropped
			}
		case <-q.closing:
			if len(q.lines) == 0 {
				return
			}
		}
	}
}

// Close waits for the remaining lines to be written, but no longer than patience.
func (q *Queue) Close(patience time.Duration) {
	close(q.closing)
	select {
	case <-q.done:
	case <-time.After(patience):
	}
}
