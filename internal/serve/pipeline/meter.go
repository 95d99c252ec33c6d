package pipeline

import (
	"slices"
	"time"

	"snaprelay/internal/edge/lossless"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/world"
)

const (
	// A span lasts spanTime, and until it has spanMessages of state.
	spanTime     = 500 * time.Millisecond
	spanMessages = 4
	// entryBytes is what a bundle adds to a message that does not compress.
	entryBytes = 2

	// mixedPerSpan is about what a connection has the time to mix. It gives the rest to zstd.
	mixedPerSpan = 16 << 10
	// smallFrame is the size up to which a frame's header, which compresses, is much of it.
	smallFrame = 128
)

// meter measures the spans that a chooser judges.
//
// Probes and the bundles' own acknowledgements cost the same either way. An acknowledgement of frames
// shares its datagram with one of those or with the game's messages, so only its own bytes count.
type meter struct {
	overhead world.Overhead
	link     feedback
	shadows  *shadows // nil between comparisons

	began            time.Time
	saved            uint64 // by the connection, before the span
	messages         int
	host, unfit      int
	frames, imagined tally
	whole            tally // before compression
	acks             int
}

type shadows struct {
	whole, frames shadow
	writer        rebuild.Writer
	waiting       []world.Message
}

// tally adds up wire bytes. What is sent at one moment shares datagrams.
type tally struct {
	wire, room int
	at         time.Time
}

func (t *tally) add(now time.Time, size int, overhead world.Overhead) {
	if !now.Equal(t.at) {
		t.at, t.room = now, 0
	}
	wire, room := overhead.Append(size, t.room)
	t.wire, t.room = t.wire+wire, room
}

// packed is the overhead of messages as they really leave, where the connection's own is the worst case.
func (m *meter) packed() world.Overhead {
	return world.Overhead{Datagram: m.overhead.Datagram, Payload: m.overhead.Payload}
}

func (m *meter) fromHost(now time.Time, size int, fit bool) {
	if m.began.IsZero() {
		m.began = now
	}
	if m.messages, m.host = m.messages+1, m.host+size; !fit {
		m.unfit += size
	}
}

func (m *meter) sentFrame(now time.Time, data []byte) {
	size := len(data) + entryBytes
	if m.shadows != nil && len(data) <= smallFrame {
		size = m.shadows.frames.code(now, data, lossless.Mixed, m.link)
	}
	m.frames.add(now, size, m.packed())
}

func (m *meter) sentWhole(now time.Time, size int) { m.whole.add(now, size, m.overhead) }
func (m *meter) acknowledgement(size int)          { m.acks += size + entryBytes }

// imagine has a message counted as if it went whole, by the next catchUp.
func (m *meter) imagine(message world.Message) {
	if m.shadows == nil {
		m.shadows = &shadows{whole: newShadow(), frames: newShadow()}
	}
	m.shadows.waiting = append(m.shadows.waiting, message)
}

// catchUp comes once a turn's state has left, so that imagining delays none of it.
func (m *meter) catchUp(now time.Time) {
	s := m.shadows
	if s == nil {
		return
	}
	for _, message := range s.waiting {
		method := lossless.Mixed
		if m.host > mixedPerSpan || len(message.Data) > mixedPerSpan/spanMessages {
			method = lossless.Zstd
		}
		size := s.whole.code(now, s.writer.Whole(message).Data, method, m.link)
		if m.imagined.add(now, size, m.packed()); size > m.overhead.Payload {
			m.unfit += len(message.Data)
		}
	}
	s.waiting = slices.Delete(s.waiting, 0, len(s.waiting))
}

func (m *meter) dropShadows() { m.shadows = nil }

// take returns the span that has ended, if one has. All that the connection has saved in it is put down to whole messages.
func (m *meter) take(now time.Time, saved uint64) (span, bool) {
	length := now.Sub(m.began)
	if length < spanTime || m.messages < spanMessages {
		return span{}, false
	}
	perSecond := func(bytes int) float64 { return float64(bytes) / length.Seconds() }
	s := span{
		length: length, host: perSecond(m.host), unfit: perSecond(m.unfit), frames: perSecond(m.frames.wire + m.acks),
		whole: perSecond(m.imagined.wire + max(m.whole.wire-int(saved-m.saved), 0)),
	}
	*m = meter{overhead: m.overhead, link: m.link, shadows: m.shadows, began: now, saved: saved}
	return s, true
}
