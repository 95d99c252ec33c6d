package records

import (
	"time"

	"snaprelay/world"
)

// mostRecent bounds a Recent. Beyond it the oldest keys leave early.
const mostRecent = 1 << 16

// Recent is a set of keys that leave it by age, such as those of despawned objects. The zero value is empty.
type Recent struct {
	added map[world.Key]time.Time
	queue []addition // oldest first
}

type addition struct {
	key world.Key
	at  time.Time
}

// Add enters a key, or makes it young again.
func (r *Recent) Add(key world.Key, now time.Time) {
	if r.added == nil {
		r.added = map[world.Key]time.Time{}
	}
	r.added[key], r.queue = now, append(r.queue, addition{key, now})
}

// Has reports whether a key is in the set.
func (r *Recent) Has(key world.Key) bool {
	_, has := r.added[key]
	return has
}

// Remove takes a key out at once.
func (r *Recent) Remove(key world.Key) { delete(r.added, key) }

// Age removes the keys that were added before a time, and tells left of each unless that is nil.
func (r *Recent) Age(before time.Time, left func(world.Key)) {
	for len(r.queue) > mostRecent || len(r.queue) > 0 && r.queue[0].at.Before(before) {
		first := r.queue[0]
		r.queue = r.queue[1:]
		if at, has := r.added[first.key]; has && at.Equal(first.at) {
			if delete(r.added, first.key); left != nil {
				left(first.key)
			}
		}
	}
}
