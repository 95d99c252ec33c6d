package recording

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// longest keeps every time, and sums of a few, clear of overflow.
const longest = 365 * 24 * time.Hour

// Errors after which the entries read so far are still good.
var (
	ErrCutOff  = errors.New("the recording is cut off")
	ErrDamaged = errors.New("the recording is damaged")
)

// Reader reads a recording from its start. It holds one message at a time.
type Reader struct {
	Header Header
	// StoppedBy says why the recorder stopped early, if it did. It is set at the end, and is text from the file.
	StoppedBy string

	in     *bufio.Reader
	offset int64
	last   time.Duration
	err    error
}

// NewReader reads the header. The recording may be gzipped.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 64<<10)}
	if start, _ := r.in.Peek(len(gzipMagic)); string(start) == gzipMagic {
		plain, err := gzip.NewReader(r.in)
		if err != nil {
			return nil, fmt.Errorf("%w within its header", classify(err))
		}
		r.in = bufio.NewReaderSize(plain, 64<<10)
	}
	prefix, err := r.read(prefixBytes)
	if err != nil && !errors.Is(err, ErrCutOff) {
		return nil, err
	}
	if !bytes.HasPrefix(prefix, []byte(magic)) {
		return nil, errors.New("this is not a file from relay record")
	}
	if err != nil {
		return nil, fmt.Errorf("%w within its header", err)
	}
	switch v := le.Uint16(prefix[len(magic):]); {
	case v > version:
		return nil, fmt.Errorf("the recording has format version %d, and this relay reads version %d: use a newer relay", v, version)
	case v == 0:
		return nil, fmt.Errorf("%w: its format version is 0", ErrDamaged)
	}
	size := le.Uint32(prefix[len(magic)+2:])
	if size > maxHeaderBytes {
		return nil, fmt.Errorf("%w: its header claims %d bytes", ErrDamaged, size)
	}
	text, err := r.read(int(size))
	if err != nil {
		return nil, fmt.Errorf("%w within its header", err)
	}
	if err := json.Unmarshal(text, &r.Header); err != nil {
		return nil, fmt.Errorf("%w in its header: %w", ErrDamaged, err)
	}
	return r, nil
}

// Next returns the next entry, whose data the caller owns. A whole file ends with io.EOF.
func (r *Reader) Next() (Entry, error) {
	if r.err != nil {
		return Entry{}, r.err
	}
	start := r.offset
	e, err := r.entry()
	if errors.Is(err, ErrCutOff) || errors.Is(err, ErrDamaged) {
		err = fmt.Errorf("%w, after its last whole entry at byte %d", err, start)
	}
	r.err = err
	return e, err
}

func (r *Reader) entry() (Entry, error) {
	head, err := r.read(entryBytes)
	if err != nil {
		return Entry{}, err
	}
	kind, channel, flags := Kind(head[0]), head[1], head[2]
	micros, size := le.Uint64(head[7:]), le.Uint32(head[15:])
	isMessage := kind == FromHost || kind == FromPlayer
	switch {
	case kind < Joined || kind > end:
		return Entry{}, fmt.Errorf("%w (unknown kind %d)", ErrDamaged, kind)
	case flags&^staysUnreliable > uint8(world.Unsequenced):
		return Entry{}, fmt.Errorf("%w (unknown flags %#x)", ErrDamaged, flags)
	case micros > uint64(longest.Microseconds()) || micros < uint64(r.last.Microseconds()):
		return Entry{}, fmt.Errorf("%w (a time is out of order or range)", ErrDamaged)
	case size > maxDataBytes, kind == end && size > maxReasonBytes, kind != end && !isMessage && size != 4:
		return Entry{}, fmt.Errorf("%w (an entry claims %d bytes)", ErrDamaged, size)
	}
	data, err := r.read(int(size))
	if err != nil {
		return Entry{}, err
	}
	r.last = time.Duration(micros) * time.Microsecond
	e := Entry{Kind: kind, Player: le.Uint32(head[3:]), At: r.last}
	switch {
	case isMessage:
		e.Message = world.Message{Data: data, Channel: channel, Delivery: world.Delivery(flags & deliveryMask), StaysUnreliable: flags&staysUnreliable != 0}
	case kind == Joined:
		e.Hello = adapters.Hello{Data: le.Uint32(data), Channels: int(channel)}
	case kind == end:
		r.StoppedBy = string(data)
		if _, err := r.in.Peek(1); errors.Is(err, gzip.ErrChecksum) { // it is checked only at the end
			return Entry{}, classify(err)
		}
		return Entry{}, io.EOF
	default:
		e.Goodbye = le.Uint32(data)
	}
	return e, nil
}

// read returns n bytes, or those that there are and ErrCutOff.
func (r *Reader) read(n int) ([]byte, error) {
	data := make([]byte, n)
	n, err := io.ReadFull(r.in, data)
	r.offset += int64(n)
	return data[:n], classify(err)
}

// classify tells a fault in the file from a failure to read it.
func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCutOff
	case errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader), errors.As(err, new(flate.CorruptInputError)):
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	return err
}
