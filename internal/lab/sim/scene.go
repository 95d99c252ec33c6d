package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"snaprelay/world"
)

// Scene describes a generated trace: props that fall, bounce, tumble and come
// to rest in a walled yard, and players who walk among them and kick them.
type Scene struct {
	Props    int
	Players  int
	Duration time.Duration
	Seed     uint64
}

const (
	step        = float32(1) / TickRate
	gravity     = 9.81
	propRadius  = 0.25
	restitution = 0.45
	groundDrag  = 0.94 // the share of speed that a prop on the ground keeps each tick
	restSpeed   = 0.03
	walkSpeed   = 3
	kickReach   = 2.5
	kickTicks   = 75
)

// Yard returns the built-in trace, which needs no file.
func Yard() *Trace { return Scene{Props: 300, Players: 4, Duration: 7 * time.Second, Seed: 1}.Trace() }

// TraceOrYard loads a trace, or returns the built-in one for an empty path.
func TraceOrYard(path string) (*Trace, error) {
	if path == "" {
		return Yard(), nil
	}
	return LoadTrace(path)
}

type yard struct {
	random *rand.Rand
	half   float32 // from the centre to a wall
}

// Trace simulates the scene. The same scene always gives the same trace.
func (s Scene) Trace() *Trace {
	y := yard{rand.New(rand.NewPCG(s.Seed, 0)), 3 + float32(math.Sqrt(float64(s.Props)))/2}
	bodies := make([]Body, s.Players+s.Props)
	players, props := bodies[:s.Players], bodies[s.Players:]
	for i := range props {
		props[i] = y.place(i%2 == 0)
	}
	trace := &Trace{Players: s.Players}
	for tick := range max(Ticks(s.Duration), 1) {
		for i := range players {
			players[i] = y.walk(i, tick)
			if (tick+i*kickTicks/s.Players)%kickTicks == 0 {
				y.kick(players[i].Position, props)
			}
		}
		for i := range props {
			y.move(&props[i])
		}
		trace.Frames = append(trace.Frames, append([]Body(nil), bodies...))
	}
	return trace
}

func (y yard) within(limit float32) world.Vec3 {
	return world.Vec3{y.random.Float32()*2 - 1, y.random.Float32()*2 - 1, y.random.Float32()*2 - 1}.Scale(limit)
}

func (y yard) place(falling bool) Body {
	prop := Body{Pose: world.Pose{Position: y.within(y.half), Rotation: world.Identity.Turn(y.within(math.Pi))}, Asleep: !falling}
	prop.Position[1] = propRadius
	if falling {
		prop.Position[1] += 1 + 8*y.random.Float32()
		prop.Velocity, prop.Spin = y.within(2), y.within(4)
	}
	return prop
}

// walk puts each player on a circle of its own.
func (y yard) walk(player, tick int) Body {
	radius := y.half * (0.3 + 0.15*float32(player%4))
	turnRate := walkSpeed / radius
	angle := float32(player)*2.4 + turnRate*float32(tick)*step
	sin, cos := math.Sincos(float64(angle))
	return Body{
		Pose: world.Pose{
			Position: world.Vec3{radius * float32(sin), 0.9, radius * float32(cos)},
			Rotation: world.Identity.Turn(world.Vec3{0, angle, 0}),
		},
		Velocity: world.Vec3{float32(cos), 0, -float32(sin)}.Scale(walkSpeed),
		Spin:     world.Vec3{0, turnRate, 0},
	}
}

func (y yard) kick(from world.Vec3, props []Body) {
	for i := range props {
		prop := &props[i]
		if away := prop.Position.Sub(from); away.Length() < kickReach {
			prop.Velocity = world.Vec3{away[0], 4, away[2]}.Add(y.within(1.5))
			prop.Spin, prop.Asleep = y.within(6), false
		}
	}
}

func (y yard) move(prop *Body) {
	if prop.Asleep {
		return
	}
	prop.Velocity[1] -= gravity * step
	prop.Position = prop.Position.Add(prop.Velocity.Scale(step))
	prop.Rotation = normalized(prop.Rotation.Turn(prop.Spin.Scale(step)))
	for _, axis := range []int{0, 2} {
		if p := prop.Position[axis]; p*p > y.half*y.half && p*prop.Velocity[axis] > 0 {
			prop.Velocity[axis] *= -restitution
		}
	}
	if prop.Position[1] > propRadius {
		return
	}
	prop.Position[1] = propRadius
	if prop.Velocity[1] *= -restitution; prop.Velocity[1] < 0.4 {
		prop.Velocity = world.Vec3{prop.Velocity[0], 0, prop.Velocity[2]}.Scale(groundDrag)
	}
	rolling := world.Vec3{prop.Velocity[2], 0, -prop.Velocity[0]}.Scale(1 / propRadius)
	prop.Spin = prop.Spin.Add(rolling).Scale(0.5)
	if prop.Velocity.Length() < restSpeed {
		*prop = Body{Pose: prop.Pose, Asleep: true}
	}
}

func normalized(q world.Quat) world.Quat {
	length := float32(math.Sqrt(float64(dot(q, q))))
	return world.Quat{q[0] / length, q[1] / length, q[2] / length, q[3] / length}
}

func dot(q, r world.Quat) float32 { return q[0]*r[0] + q[1]*r[1] + q[2]*r[2] + q[3]*r[3] }
