package sim

import (
	"bytes"
	"math"

	"snaprelay/games/tessera/tesserawire"
)

const firstSpawnedID = 0x40000000

// Props says which kind of record a legacy host uses for props.
type Props string

// The ways to send props. Other players are Full beside Full props, and otherwise Packed.
const (
	FullProps      Props = "full"
	PredictedProps Props = "predicted"
	PackedProps    Props = "packed"
)

// playerPrediction stands for game code's private state, which only a Full record carries.
var playerPrediction = [8]float32{0.25, -1.5, 3, 1, 100, 0.1, -7, 42}

// hostObject is a body of the trace as the host knows it.
type hostObject struct {
	id        uint32
	body      int
	player    bool
	exists    bool
	owner     int32
	kind      tesserawire.Kind // toward clients that do not own it
	state     Body
	noted     Body // at its last change
	changedAt uint32
}

func newHostObjects(o HostOptions) []hostObject {
	objects := make([]hostObject, o.Trace.Bodies())
	for slot := range objects {
		// Scene objects register before spawned ones.
		body := (slot + o.Trace.Players) % len(objects)
		player, state := body < o.Trace.Players, o.Trace.At(-1, body)
		objects[slot] = hostObject{
			id: o.Trace.ID(body), body: body, player: player, exists: !player || body >= o.Clients,
			kind: o.kindOf(player), state: state, noted: state,
		}
	}
	return objects
}

func (o HostOptions) kindOf(player bool) tesserawire.Kind {
	switch {
	case o.Props == PredictedProps && !player:
		return tesserawire.Predicted
	case o.Optimized:
		return tesserawire.QuantizedBody
	case o.Props == PredictedProps, o.Props == PackedProps:
		return tesserawire.Packed
	}
	return tesserawire.Full
}

// observe is the engine's change detection, run once a round.
func (o *hostObject) observe(state Body, round uint32) {
	o.state = state
	if o.differs() {
		o.noted, o.changedAt = state, round
	}
}

func (o *hostObject) differs() bool {
	const epsilon = 1e-6
	now, then := &o.state, &o.noted
	if *now == *then {
		return false
	}
	if o.kind == tesserawire.Packed {
		return !bytes.Equal(
			tesserawire.AppendBody(nil, o.kind, &tesserawire.Body{Pose: now.Pose}, false),
			tesserawire.AppendBody(nil, o.kind, &tesserawire.Body{Pose: then.Pose}, false))
	}
	moved := now.Position.Distance(then.Position) >= epsilon ||
		now.Rotation != then.Rotation && float32(math.Abs(float64(dot(now.Rotation, then.Rotation)))) <= 0.9999999
	if moved || o.kind == tesserawire.Full {
		return moved
	}
	return now.Velocity.Distance(then.Velocity) >= epsilon || now.Spin.Distance(then.Spin) >= epsilon ||
		o.kind == tesserawire.Predicted && now.Asleep != then.Asleep
}

// appendRecord appends the object's record as one client gets it.
func (o *hostObject) appendRecord(dst []byte, client int32, dormant bool) []byte {
	body := tesserawire.Body{Pose: o.state.Pose, Velocity: o.state.Velocity, Spin: o.state.Spin}
	if o.player {
		body.Prediction = playerPrediction
	}
	dst = tesserawire.AppendID(dst, o.id)
	if o.owner == client {
		return tesserawire.AppendBody(dst, tesserawire.Full, &body, false)
	}
	return tesserawire.AppendBody(dst, o.kind, &body, dormant || o.kind == tesserawire.Predicted && o.state.Asleep)
}

func (o *hostObject) spawn() []byte {
	return tesserawire.Spawn{ID: o.id, Owner: o.owner, Prefab: "Player", Pose: o.state.Pose}.Append(nil)
}
