package godot4

import (
	"time"

	"snaprelay/world"
)

// A host repeats every synchronizer for as long as the player should have it. No message says that one has
// been hidden, freed with its scene or given to another authority, and in the last two cases every
// further record makes the client log an error. So the relay delivers the last record, and falls silent too.
const (
	sweepInterval = 500 * time.Millisecond
	partAfter     = 2 // sweeps, so at least one whole interval
	forgetAfter   = 10
)

func (r *roster) heard(sync *synchronizer) {
	if sync.parting {
		r.table.Describe(sync.object, sync.object.Traits)
	}
	if sync.own {
		r.table.SetRole(sync.object, world.Owned)
	}
	sync.silence, sync.parting = 0, false
}

// Age implements games.Ager.
func (r *roster) Age(now time.Time) {
	if now.Sub(r.sweptAt) < sweepInterval {
		return
	}
	r.sweptAt = now
	for _, from := range r.origins {
		for id, sync := range from.synchronizers {
			if sync.silence++; sync.silence >= partAfter {
				r.part(sync)
			}
			// A path id can be entered again from its path. A spawned id is needed until its DESPAWN.
			if sync.silence >= forgetAfter && (!sync.announced || sync.parent != "" && sync.object.State.Stamp == nil) {
				r.forget(from, id)
			}
		}
	}
}

func (r *roster) part(sync *synchronizer) {
	switch o := sync.object; {
	case o == nil || !r.table.Sendable(o):
	case !sync.parting:
		// There may be no other record, so neither the radius nor the end of its round may withhold this one.
		sync.parting, o.Treatment.DistanceFiltered = true, false
		r.table.SetRole(o, world.Watched)
		r.table.Rouse(o)
	case !o.Owed:
		r.table.Withdraw(o)
	}
}
