package godot4

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	server    = 1
	playerID  = 1234567
	otherID   = 7654321
	boxes     = 100
	doomed    = 7 // the box that is despawned
	pathBased = 1 << 31

	largestSync = 1350
	pollPeriod  = time.Second / 60
	movingPolls = 120
	despawnPoll = 60
	// firstTime makes the host's counter wrap while the world moves.
	firstTime = 65500
)

// address names a synchronizer as the client does.
type address struct{ origin, id uint32 }

func boxAddress(i int) address { return address{server, uint32(2*i + 2)} }

// Both peers happen to give their own synchronizer the same path id.
var (
	platform = address{server, pathBased | 2}
	other    = address{otherID, pathBased | 2}
)

// body is what every synchronizer here sends.
type body struct {
	Health       [2]byte // a packed int
	PositionType uint32
	Position     world.Vec3
	RotationType uint32
	Rotation     world.Vec3
}

// truth puts box i at x = i. Half of the boxes rise and turn until the world stops. Box 0 is the player.
func truth(i, poll int) body {
	t := float32(min(poll, movingPolls)*(i%2)) / 60
	return body{[2]byte{2, byte(100 - int(t))}, 9, world.Vec3{float32(i), t, float32(math.Sin(float64(t)))}, 9, world.Vec3{0.3, t, 0}}
}

func pack(fields ...any) (data []byte) {
	for _, field := range fields {
		switch f := field.(type) {
		case string:
			data = append(append(data, f...), 0)
		case int:
			data = binary.LittleEndian.AppendUint32(data, uint32(f))
		default:
			data = must(binary.Append(data, binary.LittleEndian, f))
		}
	}
	return data
}

func simplify(id int, path string) []byte { return pack(byte(1), strings.Repeat("0", 32), id, path) }
func relayed(inner []byte) []byte         { return pack([]byte{7, 3}, otherID, inner) }
func record(a address, b body) []byte     { return pack(a.id, binary.Size(b), b) }

// host plays one match with one client.
type host struct {
	conn      adapters.Conn
	confirmed int
	reliable  [][]byte     // all that was sent
	stopped   atomic.Bool  // the world is at rest, and reliable is complete
	syncBytes atomic.Int64 // what the client would have been sent directly
}

// Errors in sending show as what the client lacks.
func (h *host) send(data []byte) {
	h.reliable = append(h.reliable, data)
	_ = h.conn.Send(world.Message{Data: data})
}

func (h *host) sendSync(data []byte) {
	h.syncBytes.Add(int64(len(data)))
	_ = h.conn.Send(world.Message{Data: data, Channel: 1, Delivery: world.Unsequenced, StaysUnreliable: true})
	h.conn.Flush()
}

func (h *host) run(ctx context.Context) {
	h.send(pack([]byte{7, 0}, "welcome"))
	h.send(pack([]byte{7, 1}, otherID))
	h.send(simplify(1, "Main/Spawner"))
	h.send(simplify(2, "Main/Platform/Sync"))
	h.send(relayed(simplify(2, fmt.Sprintf("Main/%d/Sync", otherID))))
	for i := range boxes {
		name := fmt.Sprint("Box", i)
		if i == 0 {
			name = fmt.Sprint(h.conn.Hello().Data)
		}
		h.send(pack([]byte{4, 0}, 1, 2*i+1, 1, len(name)+1, boxAddress(i).id, name))
	}
	ticker := time.NewTicker(pollPeriod)
	defer ticker.Stop()
	for poll := 0; ctx.Err() == nil; poll++ {
		inbox, _ := h.conn.Receive(nil)
		h.confirmed += len(inbox)
		h.poll(poll)
		h.stopped.Store(poll > movingPolls)
		<-ticker.C
	}
}

func (h *host) poll(poll int) {
	if poll < movingPolls {
		h.send(pack(byte(0x16), boxAddress(1).id, uint64(1), 2, []byte{2, byte(poll)}))
		h.send(pack([]byte{0x80, 1, 0}, poll))
	}
	if poll == despawnPoll {
		h.send(pack(byte(5), 2*doomed+1))
	}
	header := pack(byte(6), uint16(firstTime+poll))
	message := pack(header)
	if h.confirmed >= 3 {
		message = append(message, record(platform, truth(3, poll))...)
	}
	for i := range boxes {
		next := record(boxAddress(i), truth(i, poll))
		if len(message)+len(next) > largestSync {
			h.sendSync(message)
			message = pack(header)
		}
		if i != doomed || poll < despawnPoll {
			message = append(message, next...)
		}
	}
	h.sendSync(message)
	if h.confirmed >= 3 {
		h.sendSync(relayed(pack(byte(6), uint16(9000+poll), record(other, truth(5, poll)))))
	}
}
