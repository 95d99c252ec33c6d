package recording

import (
	"context"
	"sync"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	uncompressed = "none"
	// shyCodec shrinks no handshake and no small datagram, so an end that uses it may never show it.
	shyCodec     = "zstd"
	stockDialect = "stock"
)

// Detector keeps a recording's header up to date with the formats that its connections turn out to have.
// The first complete handshake on each link decides, since a config has one format for a link.
type Detector struct {
	writer *Writer
	log    zerolog.Logger

	mu            sync.Mutex
	host, players finding
}

// finding is what one link has shown.
type finding struct {
	link   string
	format adapters.Format
	mixed  bool
}

// NewDetector returns a detector that has seen nothing.
func NewDetector(w *Writer, log zerolog.Logger) *Detector {
	return &Detector{writer: w, log: log, host: finding{link: "upstream"}, players: finding{link: "player"}}
}

// Host returns a dialer to the same host, whose connections are watched.
func (d *Detector) Host(dial adapters.Dialer) adapters.Dialer {
	return func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
		conn, err := dial(ctx, hello)
		if err != nil {
			return nil, err
		}
		return d.watch(conn, &d.host), nil
	}
}

// Players returns a listener on the same port, whose connections are watched.
func (d *Detector) Players(l adapters.Listener) adapters.Listener { return watchedListener{l, d} }

type watchedListener struct {
	adapters.Listener
	detector *Detector
}

func (l watchedListener) Accept(ctx context.Context) (adapters.Conn, error) {
	conn, err := l.Listener.Accept(ctx)
	if err != nil {
		return nil, err
	}
	return l.detector.watch(conn, &l.detector.players), nil
}

func (d *Detector) watch(conn adapters.Conn, f *finding) adapters.Conn {
	n, ok := adapters.As[adapters.Negotiator](conn)
	if !ok {
		return conn
	}
	return &watched{Conn: conn, negotiator: n, note: func(format adapters.Format) { d.note(f, format) }}
}

type watched struct {
	adapters.Conn
	negotiator adapters.Negotiator
	note       func(adapters.Format)
	noted      adapters.Format
}

// Unwrap lets adapters.As find the connection below.
func (w *watched) Unwrap() adapters.Conn { return w.Conn }

// Receive ignores an unfinished handshake, which anyone could have sent.
func (w *watched) Receive(into []world.Message) ([]world.Message, error) {
	all, err := w.Conn.Receive(into)
	if format := w.negotiator.Terms().Format; format != w.noted && w.negotiator.Open() {
		w.noted = format
		w.note(format)
	}
	return all, err
}

func (d *Detector) note(f *finding, seen adapters.Format) {
	d.mu.Lock()
	defer d.mu.Unlock()
	describe := func(e *zerolog.Event) {
		e.Str("link", f.link).Str("compression", seen.Compression).Bool("checksum", seen.Checksum).Str("dialect", seen.Dialect)
	}
	switch known := f.format; {
	case known == adapters.Format{}, known.Checksum == seen.Checksum && known.Compression == uncompressed && seen.Compression == shyCodec:
		f.format = seen
		d.log.Info().Func(describe).Msg("detected the game's ENet settings")
		d.writer.Revise(d.fillIn)
	case !f.mixed && (known.Checksum != seen.Checksum || codecBeside(seen, known) != known.Compression):
		f.mixed = true
		d.log.Warn().Func(describe).Msg("this connection's ENet settings differ from the first one's, which the draft will have")
	}
}

// fillIn leaves out the players' dialect, since a listener takes them all. The host's saves a relay the search.
func (d *Detector) fillIn(h *Header) {
	host, players := d.host.format, d.players.format
	h.Upstream.Compression, h.Upstream.Checksum = codecBeside(host, players), host.Checksum
	h.Listen.Compression, h.Listen.Checksum = codecBeside(players, host), players.Checksum
	if host.Dialect != stockDialect {
		h.Upstream.Dialect = host.Dialect
	}
}

// codecBeside returns an end's codec. One that has shown none shares the shy codec of an end that it plays with.
func codecBeside(end, other adapters.Format) string {
	if end.Compression == uncompressed && other.Compression == shyCodec {
		return shyCodec
	}
	return end.Compression
}
