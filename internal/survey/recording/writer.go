package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// maxWaitingBytes is how much may wait for the disk. It holds a message of any size.
const maxWaitingBytes = 2 * maxDataBytes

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
	work     chan struct{}
	begun    chan struct{}
	stopped  chan struct{}
	written  chan struct{}

	mu      sync.Mutex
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
	head := le.AppendUint32(le.AppendUint16([]byte(magic), version), uint32(len(text)))
	n, err := out.Write(append(head, text...))
	if err != nil {
		return nil, err
	}
	w := &Writer{
		out: out, maxBytes: maxBytes, totals: Totals{Bytes: int64(n)},
		work: make(chan struct{}, 1), begun: make(chan struct{}), stopped: make(chan struct{}), written: make(chan struct{}),
	}
	go w.drain()
	return w, nil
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
		last := w.ended
		w.mu.Unlock()

		_, err := w.out.Write(batch)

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
