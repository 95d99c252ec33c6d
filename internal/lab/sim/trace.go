// Package sim is a stand-in Tessera game for the demo, the benchmark and the
// tests: a host that replays recorded physics, and a client that shows what a
// stock client would. It shares only the byte codec and the geometry with the
// relay, so that it can judge the relay.
package sim

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"snaprelay/world"
)

// TickRate is the number of ticks in a second, on host and client alike.
const TickRate = 60

const (
	maxBodies   = math.MaxUint16 // a snapshot counts its records in 16 bits
	maxRecords  = 1 << 24
	recordBytes = 53
)

// Ticks returns the number of whole ticks in d.
func Ticks(d time.Duration) int { return int(d * TickRate / time.Second) }

// tickTime returns how long n ticks take.
func tickTime(n int) time.Duration { return time.Duration(n) * time.Second / TickRate }

// Body is one rigid body at one tick.
type Body struct {
	world.Pose
	Velocity world.Vec3
	Spin     world.Vec3
	Asleep   bool
}

// Moving reports whether a body is faster than 5 cm or 10° a second, and so counts toward shown error.
func (b Body) Moving() bool { return b.Velocity.Length() > 0.05 || b.Spin.Length() > 10*math.Pi/180 }

// Trace is a recording of rigid bodies. It has at least one frame, and every frame has the same bodies.
type Trace struct {
	Players int      // this many bodies, from the first, are players
	Frames  [][]Body // by tick, then by body
}

// Bodies returns the number of bodies.
func (t *Trace) Bodies() int { return len(t.Frames[0]) }

// Duration returns how long the trace plays.
func (t *Trace) Duration() time.Duration { return tickTime(len(t.Frames)) }

// Head returns the start of the trace: at most d of it, and at least one frame.
func (t *Trace) Head(d time.Duration) *Trace {
	return &Trace{Players: t.Players, Frames: t.Frames[:min(max(Ticks(d), 1), len(t.Frames))]}
}

// At returns a body at a frame. Outside the recording the world stands still.
func (t *Trace) At(frame, body int) Body {
	if frame >= 0 && frame < len(t.Frames) {
		return t.Frames[frame][body]
	}
	nearest := t.Frames[min(max(frame, 0), len(t.Frames)-1)][body]
	return Body{Pose: nearest.Pose, Asleep: body >= t.Players}
}

// Resting returns the pose in which a body ends.
func (t *Trace) Resting(body int) world.Pose { return t.Frames[len(t.Frames)-1][body].Pose }

// ID returns the object id of a body. Players are spawned objects, and props are scene objects numbered from 1.
func (t *Trace) ID(body int) uint32 {
	if body < t.Players {
		return firstSpawnedID + uint32(body)
	}
	return uint32(body-t.Players) + 1
}

// LoadTrace reads a .phyt.gz file.
func LoadTrace(path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a gzipped trace: %w", path, err)
	}
	trace, err := ReadTrace(bufio.NewReader(unzipped))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

type traceHeader struct {
	Magic                                 [4]byte
	Version, Bodies, Ticks, Rate, Players uint32
}

func (h traceHeader) check() error {
	switch {
	case string(h.Magic[:]) != "PHYT":
		return errors.New("not a trace: it does not start with PHYT")
	case h.Version != 1:
		return fmt.Errorf("trace version is %d, and only 1 is known", h.Version)
	case h.Rate != TickRate:
		return fmt.Errorf("trace has %d ticks a second, and the game runs at %d", h.Rate, TickRate)
	case h.Bodies == 0 || h.Bodies > maxBodies:
		return fmt.Errorf("trace has %d bodies, and must have 1 to %d", h.Bodies, maxBodies)
	case h.Ticks == 0 || uint64(h.Ticks)*uint64(h.Bodies) > maxRecords:
		return fmt.Errorf("trace has %d ticks of %d bodies, and must have 1 to %d records", h.Ticks, h.Bodies, maxRecords)
	case h.Players > h.Bodies:
		return fmt.Errorf("trace has %d players among %d bodies", h.Players, h.Bodies)
	}
	return nil
}

// ReadTrace reads an uncompressed trace. Memory grows with the data, not with what the header claims.
func ReadTrace(r io.Reader) (*Trace, error) {
	var header traceHeader
	if err := binary.Read(r, binary.LittleEndian, &header); err != nil {
		return nil, fmt.Errorf("reading the trace's header: %w", err)
	}
	if err := header.check(); err != nil {
		return nil, err
	}
	trace := &Trace{Players: int(header.Players)}
	raw := make([]byte, header.Bodies*recordBytes)
	for tick := range header.Ticks {
		if _, err := io.ReadFull(r, raw); err != nil {
			return nil, fmt.Errorf("reading tick %d of %d: %w", tick, header.Ticks, err)
		}
		frame := make([]Body, header.Bodies)
		for i := range frame {
			if !frame[i].read(raw[i*recordBytes:]) {
				return nil, fmt.Errorf("body %d has a value that is not finite at tick %d", i, tick)
			}
		}
		trace.Frames = append(trace.Frames, frame)
	}
	// Reading to the end is what makes gzip verify its checksum.
	switch _, err := io.ReadFull(r, raw[:1]); {
	case err == nil:
		return nil, fmt.Errorf("trace goes on after its %d ticks", header.Ticks)
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("reading the end of the trace: %w", err)
	}
	return trace, nil
}

func (b *Body) read(raw []byte) (finite bool) {
	for _, field := range [][]float32{b.Position[:], b.Rotation[:], b.Velocity[:], b.Spin[:]} {
		for i := range field {
			field[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw))
			if v := float64(field[i]); math.IsNaN(v) || math.IsInf(v, 0) {
				return false
			}
			raw = raw[4:]
		}
	}
	b.Asleep = raw[0] != 0
	return true
}
