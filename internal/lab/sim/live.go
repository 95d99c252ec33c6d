package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"snaprelay/adapters"
	"snaprelay/world"
)

const (
	// LiveHistory is how far back a LiveHost can say what was true.
	LiveHistory = time.Second

	liveFrames   = int(LiveHistory*TickRate/time.Second) + 2
	steeringRate = 3 // radians a second
	goalReach    = 2 * walkSpeed / steeringRate
	tossReach    = 1.8
	// meanRestTicks is how long a prop lies before it hops by itself, so that none stays out of everyone's way.
	meanRestTicks = 20 * TickRate
)

// LiveHost is an endless Host whose scene is simulated as it plays, so that it never jumps back to its start.
type LiveHost struct {
	*Host
	// Opening is the scene as a client loads it.
	Opening *Trace
	// Reach is the distance from the centre of the yard to a wall.
	Reach float32
}

// StartLiveHost plays a scene, whatever its Duration, until Close. The players of the first clients appear when they join.
func StartLiveHost(listener adapters.Listener, scene Scene, clients int) LiveHost {
	l := newLive(scene)
	opening := &Trace{Players: scene.Players, Frames: [][]Body{slices.Clone(l.frame(0))}}
	return LiveHost{StartHost(listener, HostOptions{Trace: opening, Clients: clients, Endless: true, live: l}), opening, l.half}
}

// Moment returns the view time of an instant, in ticks, and the bodies that exist as they were then.
// The others are nil. An instant outside LiveHistory gives the nearest that is known.
func (h LiveHost) Moment(at time.Time) (view float64, bodies []*Body) {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := h.options.live
	view = min(max(at.Sub(h.epoch).Seconds()*TickRate, float64(l.tick-liveFrames+1), 0), float64(l.tick))
	tick, part := math.Modf(view)
	before, after := l.frame(int(tick)), l.frame(min(int(tick)+1, l.tick))
	bodies = make([]*Body, len(before))
	for i := range h.objects {
		if o := &h.objects[i]; o.exists {
			body := before[o.body]
			body.Pose = body.Toward(after[o.body].Pose, float32(part))
			bodies[o.body] = &body
		}
	}
	return view, bodies
}

// body returns a body at the present tick.
func (h *Host) body(index int) Body {
	if l := h.options.live; l != nil {
		return l.frame(l.tick)[index]
	}
	return h.options.Trace.At(h.frame(), index)
}

// live is a yard in which players run about and toss what they can reach.
type live struct {
	yard
	runners []runner
	tick    int
	recent  [liveFrames][]Body
}

type runner struct {
	heading float64
	goal    world.Vec3
}

func newLive(s Scene) *live {
	l := &live{
		yard:    yard{rand.New(rand.NewPCG(s.Seed, 0)), 1 + float32(math.Sqrt(float64(s.Props)))/2},
		runners: make([]runner, s.Players),
	}
	bodies := make([]Body, s.Players+s.Props)
	for i := range bodies {
		if bodies[i] = l.place(false); i < s.Players {
			bodies[i] = l.walk(i, 0)
			l.runners[i].goal = bodies[i].Position
		}
	}
	for i := range l.recent {
		l.recent[i] = slices.Clone(bodies)
	}
	return l
}

func (l *live) frame(tick int) []Body { return l.recent[tick%liveFrames] }

func (l *live) advance() {
	bodies := l.frame(l.tick + 1)
	copy(bodies, l.frame(l.tick))
	l.tick++
	players, props := bodies[:len(l.runners)], bodies[len(l.runners):]
	for i := range players {
		l.run(&l.runners[i], &players[i])
		if (l.tick+i*kickTicks/len(players))%kickTicks != 0 {
			continue
		}
		for j := range props {
			if props[j].Position.Distance(players[i].Position) < tossReach {
				l.toss(&props[j])
			}
		}
	}
	for i := range props {
		if props[i].Asleep && l.random.IntN(meanRestTicks) == 0 {
			l.toss(&props[i])
		}
		l.move(&props[i])
	}
}

func (l *live) run(r *runner, player *Body) {
	if player.Position.Distance(r.goal) < goalReach {
		r.goal = l.within(l.half - goalReach/2)
		r.goal[1] = player.Position[1]
	}
	way := r.goal.Sub(player.Position)
	off := math.Remainder(math.Atan2(float64(way[0]), float64(way[2]))-r.heading, 2*math.Pi)
	turn := min(max(4*off, -steeringRate), steeringRate)
	r.heading = math.Remainder(r.heading+turn/TickRate, 2*math.Pi)
	sin, cos := math.Sincos(r.heading)
	player.Velocity, player.Spin = world.Vec3{float32(sin), 0, float32(cos)}.Scale(walkSpeed), world.Vec3{0, float32(turn), 0}
	player.Position = player.Position.Add(player.Velocity.Scale(step))
	player.Rotation = world.Identity.Turn(world.Vec3{0, float32(r.heading), 0})
}

// toss aims a prop at a point of its own. Kicking props away would in time leave them all in the corners.
func (l *live) toss(prop *Body) {
	prop.Velocity = l.within(1.5 * l.half).Sub(prop.Position).Scale(0.2)
	prop.Velocity[1] = 3.5 + 2*l.random.Float32()
	prop.Spin, prop.Asleep = l.within(6), false
}
