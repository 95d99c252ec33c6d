package presets

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

// swarmGame is a game that is not Tessera. Its objects jump at random, so frames cannot predict
// them, and each carries the tick of its last change, so a client can count its true updates.
const swarmGame = `
  name: layout
  layout:
    tick_rate: 20
    client: {omission: true, splitting: true, unsequenced: true}
    snapshot:
      channel: 1
      forget_after: 2s
      header: [{name: tick, type: u32, role: tick}]
      record:
        - {name: id, type: u16, role: id}
        - {name: position, type: f32, count: 3, role: position}
        - {name: rotation, type: f32, count: 4, role: quaternion}
        - {name: changed_at, type: u32}`

const round = 50 * time.Millisecond

type record struct {
	ID        uint16
	Pose      world.Pose
	ChangedAt uint32
}

// swarm is that game's host. Each round it sends every object and one event to every player.
type swarm struct {
	*rig
	objects []record // by id
	players []*player
	tick    uint32

	resting   bool
	fixedData bool // only poses change
}

func startSwarm(t *testing.T, objects int, output, config string) *swarm {
	return newSwarm(startRelay(t, swarmGame, output, config), objects)
}

func newSwarm(r *rig, objects int) *swarm {
	s := &swarm{rig: r}
	for id := range objects {
		s.objects = append(s.objects, record{ID: uint16(id)})
	}
	return s
}

// changes counts how often a client has seen each part of an object change.
type changes struct{ position, rotation, data, several int }

type player struct {
	conn, atHost       adapters.Conn
	sees               map[uint16]record
	ticks              map[uint16]uint32
	changes            map[uint16]changes // in the last play
	fresh              map[uint16]int     // new records with their own poses, likewise
	eventsSent, events uint32
}

func (s *swarm) join() *player {
	p := &player{conn: s.dial(), sees: map[uint16]record{}, ticks: map[uint16]uint32{}}
	var err error
	p.atHost, err = s.host.Accept(s.t.Context())
	must(s.t, err)
	s.t.Cleanup(func() {
		p.conn.Close(s.t.Context(), 0)
		p.atHost.Close(s.t.Context(), 0)
	})
	s.players = append(s.players, p)
	return p
}

func (s *swarm) play(length time.Duration) {
	for _, p := range s.players {
		p.changes, p.fresh = map[uint16]changes{}, map[uint16]int{}
	}
	for range length / round {
		s.send()
		const polls = 5
		for range polls {
			time.Sleep(round / polls)
			for _, p := range s.players {
				p.receive(s.t)
			}
		}
	}
}

// measure lets a change take effect, and then counts for a time.
func (s *swarm) measure(length time.Duration) {
	s.play(time.Second)
	s.play(length)
}

// poseAt has each object jump anywhere in every round.
func poseAt(id uint16, tick uint32) world.Pose {
	random := rand.New(rand.NewPCG(uint64(id), uint64(tick)))
	jump := world.Vec3{random.Float32(), random.Float32(), random.Float32()}
	return world.Pose{Position: jump.Scale(10), Rotation: world.Identity.Turn(jump)}
}

func (s *swarm) send() {
	s.tick++
	for i := range s.objects {
		if o := &s.objects[i]; !s.resting {
			if o.Pose = poseAt(o.ID, s.tick); !s.fixedData {
				o.ChangedAt = s.tick
			}
		}
	}
	snapshot, err := binary.Append(binary.LittleEndian.AppendUint32(nil, s.tick), binary.LittleEndian, s.objects)
	must(s.t, err)
	for _, p := range s.players {
		if !s.resting {
			p.eventsSent++
			must(s.t, p.atHost.Send(world.Message{Data: binary.LittleEndian.AppendUint32(nil, p.eventsSent)}))
		}
		must(s.t, p.atHost.Send(world.Message{Data: snapshot, Channel: 1, Delivery: world.Sequenced}))
		p.atHost.Flush()
	}
}

func (p *player) receive(t *testing.T) {
	messages, err := p.conn.Receive(nil)
	must(t, err)
	for _, m := range messages {
		number := binary.LittleEndian.Uint32(m.Data)
		if m.Channel == 0 {
			if p.events++; number != p.events {
				t.Fatalf("event %d came in the place of %d", number, p.events)
			}
			continue
		}
		records := make([]record, len(m.Data[4:])/binary.Size(record{}))
		_, err := binary.Decode(m.Data[4:], binary.LittleEndian, records)
		must(t, err)
		for _, r := range records {
			if number >= p.ticks[r.ID] {
				p.note(p.sees[r.ID], r)
				p.sees[r.ID], p.ticks[r.ID] = r, number
			}
		}
	}
}

// tolerance is the relay's default, and a little for rounding.
var tolerance = world.Deviation{Position: 0.0011, Rotation: 0.0096}

func (p *player) note(before, after record) {
	c, parts, moved := p.changes[after.ID], 0, before.Pose.Deviation(after.Pose)
	for count, changed := range map[*int]bool{
		&c.position: moved.Position > tolerance.Position, &c.rotation: moved.Rotation > tolerance.Rotation, &c.data: before.ChangedAt != after.ChangedAt,
	} {
		if changed {
			*count, parts = *count+1, parts+1
		}
	}
	if parts > 1 {
		c.several++
	}
	p.changes[after.ID] = c
	if before.ChangedAt != after.ChangedAt && after.Pose.Deviation(poseAt(after.ID, after.ChangedAt)).Within(tolerance) {
		p.fresh[after.ID]++
	}
}

// updates returns how many states of an object the last play brought.
func (p *player) updates(id uint16) int { return p.fresh[id] }

// expectSameWorld stops the world, and checks that every player ends with all of it and with every event.
func (s *swarm) expectSameWorld() {
	s.t.Helper()
	s.resting = true
	s.play(3 * time.Second)
	for _, p := range s.players {
		if p.events != p.eventsSent {
			s.t.Errorf("%d of %d events arrived", p.events, p.eventsSent)
		}
		for _, o := range s.objects {
			if seen := p.sees[o.ID]; seen.ChangedAt != o.ChangedAt || !seen.Pose.Deviation(o.Pose).Within(tolerance) {
				s.t.Errorf("a player sees %+v, and the host has %+v", seen, o)
			}
		}
	}
}
