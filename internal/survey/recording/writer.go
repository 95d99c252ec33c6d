package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// maxWaitingBytes is how much may wait for the disk. It holds a message of any size.
const maxWaitingBytes = 2 * maxDataBytes

// headerSlack is the white space after a header's JSON, into which Revise lets it grow.
const headerSlack = 256

// Why a recording stops early. It never skips an entry, since a game cannot be followed across a gap.
var (
	ErrSizeLimit = errors.New("the file reached its size limit")
	ErrSlowDisk  = errors.New("the disk is slower than the game")
)

// Totals counts what a Writer has accepted.
type Totals struct {
	Players, Messages int
	Bytes             int64
}

// Writer saves entries without making their callers wait for the disk. Its methods are safe for concurrent use.
type Writer struct {
	out      io.Writer
	maxBytes int64
	room     int // for the header's JSON
	work     chan struct{}
	begun    chan struct{}
	stopped  chan struct{}
	written  chan struct{}

	mu      sync.Mutex
	header  Header
	revised bool // and not written since
	waiting []byte
	writing int // bytes that out has been given and has not taken yet
	last    time.Duration
	totals  Totals
	ended   bool
	err     error
}

// NewWriter writes the header at once. The file will not grow beyond maxBytes.
func NewWriter(out io.Writer, h Header, maxBytes int64) (*Writer, error) {
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	if _, revisable := out.(io.WriterAt); revisable {
		text = padded(text, len(text)+headerSlack)
	}
	head := le.AppendUint32(le.AppendUint16([]byte(magic), version), uint32(len(text)))
	n, err := out.Write(append(head, text...))
	if err != nil {
		return nil, err
	}
	w := &Writer{
		out: out, maxBytes: maxBytes, room: len(text), header: h, totals: Totals{Bytes: int64(n)},
		work: make(chan struct{}, 1), begun: make(chan struct{}), stopped: make(chan struct{}), written: make(chan struct{}),
	}
	go w.drain()
	return w, nil
}

func padded(text []byte, size int) []byte {
	return append(text, bytes.Repeat([]byte{' '}, size-len(text))...)
}

// Revise changes the header in place, so that a file that is cut off later has it too, and any reader of version 1 finds it.
// It needs an output that is an io.WriterAt, and does nothing once the recording has stopped.
func (w *Writer) Revise(change func(*Header)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		change(&w.header)
		w.revised = true
		w.wake()
	}
}

func (w *Writer) rewrite(h Header) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	out, ok := w.out.(io.WriterAt)
	if !ok || len(text) > w.room {
		return errors.New("its header cannot be revised")
	}
	_, err = out.WriteAt(padded(text, w.room), int64(prefixBytes))
	return err
}

// Add copies an entry, unless the recording has stopped. Times in the file never go back.
func (w *Writer) Add(e Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	const reserve = 4 + entryBytes + maxReasonBytes // for connect data, and for the last entry
	switch size := entryBytes + len(e.Message.Data); {
	case w.ended:
	case w.totals.Bytes+int64(size+reserve) > w.maxBytes:
		w.end(ErrSizeLimit)
	case w.writing+len(w.waiting)+size > maxWaitingBytes:
		w.end(ErrSlowDisk)
	default:
		w.queue(e)
		switch e.Kind {
		case Joined:
			if w.totals.Players++; w.totals.Players == 1 {
				close(w.begun)
			}
		case FromHost, FromPlayer:
			w.totals.Messages++
		}
	}
}

func (w *Writer) queue(e Entry) {
	w.last = max(w.last, e.At)
	e.At = w.last
	before := len(w.waiting)
	w.waiting = appendEntry(w.waiting, e)
	w.totals.Bytes += int64(len(w.waiting) - before)
	w.wake()
}

func (w *Writer) wake() {
	select {
	case w.work <- struct{}{}:
	default:
	}
}

func (w *Writer) end(cause error) {
	if w.ended {
		return
	}
	last := Entry{Kind: end}
	if cause != nil {
		last.Message.Data = []byte(cause.Error())
	}
	w.queue(last)
	w.ended, w.err = true, cause
	close(w.stopped)
}

func (w *Writer) drain() {
	defer close(w.written)
	var batch []byte
	for range w.work {
		w.mu.Lock()
		batch, w.waiting = w.waiting, batch[:0]
		w.writing = len(batch)
		last, header, revised := w.ended, w.header, w.revised
		w.revised = false
		w.mu.Unlock()

		var err error
		if revised {
			err = w.rewrite(header)
		}
		if err == nil {
			_, err = w.out.Write(batch)
		}

		w.mu.Lock()
		w.writing = 0
		if err != nil {
			w.end(err)
			w.waiting, w.err = nil, fmt.Errorf("cannot write the recording: %w", err)
		}
		w.mu.Unlock()
		if last || err != nil {
			return
		}
	}
}

// Begun is closed when the first player has joined.
func (w *Writer) Begun() <-chan struct{} { return w.begun }

// Stopped is closed when no more entries are accepted.
func (w *Writer) Stopped() <-chan struct{} { return w.stopped }

// Err says why the recording stopped early, or is nil.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Close ends the recording, waits until it is written, and returns Err.
func (w *Writer) Close() (Totals, error) {
	w.mu.Lock()
	w.end(nil)
	w.mu.Unlock()
	<-w.written
	return w.totals, w.Err()
}
