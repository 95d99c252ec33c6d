package godot4

import (
	"strings"
	"time"
)

const (
	// A generation of paths is replaced once it is both this large and this old.
	generationPaths = 1024
	generationTime  = time.Minute
	// mostAncestors is how far above a synchronizer a despawned node is looked for.
	mostAncestors = 8
)

// paths is one origin's path cache. The engine never reuses a path's id, and never says that
// its node is gone, so a game that keeps creating nodes names paths without end.
type paths struct {
	// Most paths belong to nodes that only make calls. They cannot crowd out those of spawners and synchronizers.
	unused, used generations
}

// generations forgets what has not been put for two of them.
type generations struct {
	young, old map[uint32]string
	began      time.Time
}

func (g *generations) put(now time.Time, id uint32, path string, most int) {
	if n := len(g.young); g.young == nil || n >= most/2 || n >= generationPaths && now.Sub(g.began) >= generationTime {
		g.young, g.old, g.began = map[uint32]string{}, g.young, now
	}
	g.young[id] = path
}

func (g *generations) take(id uint32) (path string, known bool) {
	if path, known = g.young[id]; !known {
		path, known = g.old[id]
	}
	delete(g.young, id)
	delete(g.old, id)
	return path, known
}

// namePath needs no ordering: a record uses a path id only after the client has confirmed it.
func (from *origin) namePath(now time.Time, id uint32, path string) {
	from.paths.used.take(id)
	from.paths.unused.put(now, id, path, from.limit)
}

// usePath returns a path, and keeps it for longer. One that has been forgotten is empty, and its records pass unshaped.
func (from *origin) usePath(now time.Time, id uint32) string {
	path, known := from.paths.unused.take(id)
	if !known {
		path, known = from.paths.used.take(id)
	}
	if known {
		from.paths.used.put(now, id, path, from.limit)
	}
	return path
}

// ancestors returns the names of the nearest nodes above a path's last.
func ancestors(path string) []string {
	names := strings.Split(path, "/")
	return names[max(len(names)-1-mostAncestors, 0) : len(names)-1]
}
