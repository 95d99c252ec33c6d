package sim

import "snaprelay/world"

const (
	keptKeys         = 32
	teleportDistance = 5
)

// Key is one pose that a client interpolates through.
type Key struct {
	Tick uint32
	world.Pose
	Velocity, Spin world.Vec3
	HasVelocity    bool
	Stationary     bool
}

// keys is an object's newest keys, oldest first.
type keys []Key

// since returns a − b on the wrapping tick counter.
func since(a, b uint32) int { return int(int32(a - b)) }

func (ks keys) add(k Key) keys {
	if len(ks) > 0 && since(k.Tick, ks[len(ks)-1].Tick) <= 0 {
		return ks
	}
	return append(ks[max(0, len(ks)+1-keptKeys):], k)
}

// hold pins an idle object in place until one interval before tick.
func (ks keys) hold(tick uint32, interval int) keys {
	if len(ks) == 0 || since(tick, ks[len(ks)-1].Tick) <= interval {
		return ks
	}
	return ks.add(Key{Tick: tick - uint32(interval), Pose: ks[len(ks)-1].Pose})
}

// at returns the pose on display at a view time, in ticks. There must be a key.
func (ks keys) at(view float64, interval int) world.Pose {
	newest := len(ks) - 1
	i := newest
	for i >= 0 && ks[i].age(view) < 0 {
		i--
	}
	switch {
	case i < 0, newest == 0:
		return ks[0].Pose
	case i == newest:
		return extrapolate(ks[i-1], ks[i], min(ks[i].age(view), float32(interval)), interval)
	case ks[i].Position.Distance(ks[i+1].Position) >= teleportDistance:
		return ks[i].Pose
	}
	return ks[i].Toward(ks[i+1].Pose, ks[i].age(view)/float32(since(ks[i+1].Tick, ks[i].Tick)))
}

// age returns how many ticks the view is past the key.
func (k Key) age(view float64) float32 {
	whole := int64(view)
	return float32(since(uint32(whole), k.Tick)) + float32(view-float64(whole))
}

func extrapolate(before, last Key, ticks float32, interval int) world.Pose {
	gap := since(last.Tick, before.Tick)
	switch {
	case last.Stationary, gap > 2*interval, before.Position.Distance(last.Position) >= teleportDistance:
		return last.Pose
	case last.HasVelocity:
		seconds := ticks / TickRate
		return world.Pose{Position: last.Position.Add(last.Velocity.Scale(seconds)), Rotation: last.Rotation.Turn(last.Spin.Scale(seconds))}
	}
	slope := last.Position.Sub(before.Position).Scale(1 / float32(gap))
	return world.Pose{Position: last.Position.Add(slope.Scale(ticks)), Rotation: last.Rotation}
}
