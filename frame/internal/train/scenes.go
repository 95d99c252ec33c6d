package main

import (
	"math"
	"math/rand/v2"

	"snaprelay/frame/internal/replay"
	"snaprelay/world"
)

// The training scenes come from a small impulse-based physics of their own, so
// that every recording of a real engine is one that the priors have never seen.

const (
	tick       = float32(1) / replay.TickRate
	sceneTicks = 12 * replay.TickRate
	iterations = 6
	sleepTicks = 30

	// As in a game, the players have keys far from the props'.
	players        = 2
	firstPlayerKey = 0x40000000
)

var gravity = world.Vec3{0, -9.81, 0}

func scenes() (traces []*replay.Trace) {
	for seed, s := range []scene{
		{bodies: 150, half: 5, balls: 0.3, bounce: 0.3, friction: 0.5, kick: 4, substeps: 2},
		{bodies: 400, half: 9, balls: 0, bounce: 0.05, friction: 0.8, kick: 5, substeps: 1},
		{bodies: 500, half: 40, balls: 0.15, bounce: 0.15, friction: 0.6, kick: 9, substeps: 1},
		{bodies: 100, half: 4, balls: 0.6, bounce: 0.5, friction: 0.4, kick: 2.5, substeps: 3},
		{bodies: 60, flying: true, half: 50, substeps: 2},
	} {
		s.random = rand.New(rand.NewPCG(uint64(seed), 7))
		traces = append(traces, s.trace())
	}
	return traces
}

type scene struct {
	bodies, substeps              int
	half                          float32 // from the centre to a wall
	balls, bounce, friction, kick float32
	flying                        bool
	random                        *rand.Rand
}

// body is a ball or a cube of unit mass. Bodies meet each other as balls, and the ground with their corners.
type body struct {
	replay.Body
	radius float32
	ball   bool
	quiet  int
	steer  world.Vec3 // of a flying body: how fast its velocity turns
	falls  bool
}

func (s *scene) within(limit float32) world.Vec3 {
	return world.Vec3{s.random.Float32()*2 - 1, s.random.Float32()*2 - 1, s.random.Float32()*2 - 1}.Scale(limit)
}

func (s *scene) place(i int, cluster world.Vec3) body {
	b := body{radius: 0.15 + 0.2*s.random.Float32(), ball: s.random.Float32() < s.balls, falls: !s.flying || i%3 == 0}
	b.Position, b.Rotation = cluster.Add(s.within(min(s.half, 4))), world.Identity.Turn(world.Vec3{0, s.within(math.Pi)[0], 0})
	if s.flying {
		b.Position[1] += 30
		b.Velocity, b.Spin, b.steer = s.within(6), s.within(3), s.within(float32(i%3)/2)
	} else {
		b.Position[1], b.Asleep = b.radius, true
	}
	return b
}

func (s *scene) trace() *replay.Trace {
	bodies := make([]body, s.bodies)
	var cluster world.Vec3
	for i := range bodies {
		if i%50 == 0 {
			cluster = s.within(max(s.half-4, 0))
		}
		bodies[i] = s.place(i, cluster)
	}
	trace := new(replay.Trace)
	for i := range world.Key(s.bodies) {
		if i < players {
			trace.Keys = append(trace.Keys, firstPlayerKey+i)
		} else {
			trace.Keys = append(trace.Keys, i-players+1)
		}
	}
	for n := range sceneTicks {
		if n%40 == 10 && !s.flying {
			s.blast(bodies, bodies[s.random.IntN(len(bodies))].Position)
		}
		for i := range players { // they walk in circles, upright
			b := &bodies[i]
			heading := world.Identity.Turn(world.Vec3{0, float32(n)*tick*0.8 + float32(i), 0})
			b.Velocity, b.Spin, b.Rotation, b.Asleep, b.quiet = rotate(heading, world.Vec3{0, b.Velocity[1], 2}), world.Vec3{}, heading, false, 0
		}
		for range s.substeps {
			s.step(bodies, tick/float32(s.substeps))
		}
		frame := make([]replay.Body, len(bodies))
		for i := range bodies {
			bodies[i].doze()
			frame[i] = bodies[i].Body
		}
		trace.Frames = append(trace.Frames, frame)
	}
	return trace
}

func (s *scene) blast(bodies []body, from world.Vec3) {
	const reach = 2
	for i := range bodies {
		b := &bodies[i]
		if away := b.Position.Sub(from); away.Length() < reach {
			push := away.Add(world.Vec3{0, s.random.Float32() * 1.5, 0}).Add(s.within(0.3))
			b.Velocity = b.Velocity.Add(push.Scale(s.kick / reach * s.random.Float32()))
			b.Spin, b.Asleep, b.quiet = b.Spin.Add(s.within(s.kick)), false, 0
		}
	}
}

func (s *scene) step(bodies []body, dt float32) {
	for i := range bodies {
		b := &bodies[i]
		if b.Asleep {
			continue
		}
		if b.Velocity = b.Velocity.Add(b.steer.Cross(b.Velocity).Scale(dt)); b.falls {
			b.Velocity = b.Velocity.Add(gravity.Scale(dt))
		}
		if s.flying {
			if b.Position[1] < 0 && b.falls {
				b.Velocity[1] = 12
			}
			continue
		}
		for j := range bodies {
			if j > i || bodies[j].Asleep {
				s.meet(b, &bodies[j])
			}
		}
		s.land(b, dt)
	}
	for i := range bodies {
		if b := &bodies[i]; !b.Asleep {
			b.Position, b.Rotation = b.Position.Add(b.Velocity.Scale(dt)), unit(b.Rotation.Turn(b.Spin.Scale(dt)))
		}
	}
}

func (s *scene) meet(a, b *body) {
	apart := a.Position.Sub(b.Position)
	reach := a.radius + b.radius
	if distance2 := apart.Dot(apart); distance2 >= reach*reach || distance2 == 0 {
		return
	}
	normal := apart.Scale(1 / apart.Length())
	relative := a.Velocity.Sub(b.Velocity)
	closing := -relative.Dot(normal)
	if closing <= 0 {
		return
	}
	// The contact is off centre, as it is between shapes that are not balls.
	impulse, arm := normal.Scale(closing*(1+s.bounce)/2), s.within(0.4)
	a.push(arm.Scale(a.radius), impulse)
	b.push(arm.Scale(b.radius), impulse.Scale(-1))
	if b.Asleep = false; closing > 0.1 {
		b.quiet = 0
	}
}

func (s *scene) land(b *body, dt float32) {
	for _, axis := range []int{0, 2} {
		if p := b.Position[axis]; p*p > s.half*s.half && p*b.Velocity[axis] > 0 {
			b.Velocity[axis] *= -s.bounce
		}
	}
	arms := []world.Vec3{{0, -b.radius, 0}}
	if !b.ball {
		arms = arms[:0]
		for corner := range 8 {
			side := func(bit int) float32 { return float32(corner>>bit&1*2-1) * b.radius }
			arms = append(arms, rotate(b.Rotation, world.Vec3{side(0), side(1), side(2)}))
		}
	}
	up, before := world.Vec3{0, 1, 0}, *b
	for range iterations {
		for _, arm := range arms {
			height, falling := b.Position[1]+arm[1], before.velocityAt(arm)[1]
			wanted := -height / dt
			if height < 0 {
				wanted = min(wanted/5, 0.5)
			}
			if falling < -1 && height < 0.001 {
				wanted = max(wanted, -falling*s.bounce)
			}
			normal := (wanted - b.velocityAt(arm)[1]) / b.yield(arm, up)
			if normal <= 0 {
				continue
			}
			b.push(arm, up.Scale(normal))
			slip := b.velocityAt(arm)
			if slip[1] = 0; slip.Length() > 0 {
				along := slip.Scale(1 / slip.Length())
				b.push(arm, along.Scale(-min(slip.Length()/b.yield(arm, along), s.friction*normal)))
			}
		}
	}
	if b.ball && b.Position[1] < 1.01*b.radius {
		b.Spin = b.Spin.Scale(1 - 1.5*dt)
	}
}

func (b *body) inertia() float32 {
	if b.ball {
		return 0.4 * b.radius * b.radius
	}
	return b.radius * b.radius * 2 / 3
}

func (b *body) velocityAt(arm world.Vec3) world.Vec3 { return b.Velocity.Add(b.Spin.Cross(arm)) }

// yield is the speed that a unit impulse gives the point where it acts.
func (b *body) yield(arm, direction world.Vec3) float32 {
	lever := arm.Cross(direction)
	return 1 + lever.Dot(lever)/b.inertia()
}

func (b *body) push(arm, impulse world.Vec3) {
	b.Velocity, b.Spin = b.Velocity.Add(impulse), b.Spin.Add(arm.Cross(impulse).Scale(1/b.inertia()))
}

func (b *body) doze() {
	if b.quiet++; b.Velocity.Length() > 0.03 || b.Spin.Length() > 0.1 {
		b.quiet = 0
	}
	if b.quiet > sleepTicks {
		b.Body = replay.Body{Pose: b.Pose, Asleep: true}
	}
}

func rotate(q world.Quat, v world.Vec3) world.Vec3 {
	axis := world.Vec3(q[:3])
	twice := axis.Cross(v).Scale(2)
	return v.Add(twice.Scale(q[3])).Add(axis.Cross(twice))
}

func unit(q world.Quat) world.Quat {
	per := 1 / float32(math.Sqrt(float64(q[0]*q[0]+q[1]*q[1]+q[2]*q[2]+q[3]*q[3])))
	return world.Quat{q[0] * per, q[1] * per, q[2] * per, q[3] * per}
}
