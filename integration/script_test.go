package integration

import (
	"math"
	"math/rand/v2"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

const (
	avatar   = 0x40000000 // the client's own object
	spawned  = avatar + 100
	fragment = 0x20000005

	hostRepeats = 3 // how many snapshots running list a change
)

var welcome = wire.Welcome{Client: 1, Context: "test"}

// script returns the records of the host's snapshot at a tick.
type script func(tick uint32) []wire.Record

// headerAt gives each tick an ack and a depth of its own, so that a mix-up shows.
func headerAt(tick uint32) wire.Header {
	return wire.Header{Tick: tick, Ack: tick + 1000, Interval: interval, Depth: int8(tick%7) - 3}
}

func snapshot(h wire.Header, records ...wire.Record) []byte {
	msg := wire.AppendHeader(nil, wire.TypeSnapshot, h, len(records))
	for _, r := range records {
		msg = wire.AppendRecord(msg, r)
	}
	return msg
}

func recordOf(id uint32, kind wire.Kind, body wire.Body) wire.Record {
	return wire.Record{ID: id, Encoded: wire.AppendBody(nil, kind, &body, false)}
}

func poseAt(x float32) world.Pose {
	return world.Pose{Position: world.Vec3{x, 0, 0}, Rotation: world.Identity}
}

// resting returns the Full record of an object that stands at x.
func resting(id uint32, x float32) wire.Record {
	return recordOf(id, wire.Full, wire.Body{Pose: poseAt(x)})
}

// circling returns an object that is always far from where a straight line
// would put it. Its prediction vectors are random bits, which do not compress.
func circling(id uint32, kind wire.Kind, tick uint32) wire.Record {
	const turnRate = 4
	angle := float64(id%1000) + turnRate*float64(tick)/60
	sin, cos := math.Sincos(angle)
	body := wire.Body{
		Pose: world.Pose{
			Position: world.Vec3{float32(id%20) + float32(sin), 1, float32(id/20%20) + float32(cos)},
			Rotation: world.Identity.Turn(world.Vec3{0.6, 0.8, 0}.Scale(float32(angle))),
		},
		Velocity: world.Vec3{float32(cos), 0, float32(-sin)}.Scale(turnRate),
		Spin:     world.Vec3{0.6, 0.8, 0}.Scale(turnRate),
	}
	random := rand.NewPCG(uint64(id), uint64(tick))
	for i := range body.Prediction {
		body.Prediction[i] = math.Float32frombits(uint32(random.Uint64()))
	}
	return recordOf(id, kind, body)
}

// crowd is n scene objects and then the avatar, all circling, in Full records of about 87 bytes.
func crowd(n int) script {
	return func(tick uint32) (records []wire.Record) {
		for id := range uint32(n) {
			records = append(records, circling(id+1, wire.Full, tick))
		}
		return append(records, circling(avatar, wire.Full, tick))
	}
}

func always(records ...wire.Record) script { return func(uint32) []wire.Record { return records } }

func repeatThenOmit(records []wire.Record) script {
	rounds := 0
	return func(uint32) []wire.Record {
		if rounds++; rounds > hostRepeats {
			return nil
		}
		return records
	}
}
