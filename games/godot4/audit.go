package godot4

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// auditPatience is how long synchronizers are watched before an entry is reported for what it has not met.
const auditPatience = 20 * time.Second

// audit finds the entries of poses that do nothing.
type audit struct {
	entries     []finding // one for each of Poses
	first, last time.Time // at which the host sent a record
	over        bool      // no more will come
	judged      bool
	due         []string
}

type finding struct {
	matched, reported bool
	fitted            [modes]bool
	misfit            string
}

func (a *audit) heard(now time.Time) {
	if a.last = now; a.first.IsZero() {
		a.first = now
	}
}

func (a *audit) fits(e *poseEntry, m mode) { a.entries[e.index].fitted[m] = true }

func (a *audit) misfits(e *poseEntry, m mode, p *property, body []byte) {
	if a.entries[e.index].misfit != "" {
		return
	}
	wanted := [roles]string{
		"a Vector2, Vector3, Transform2D or Transform3D", "a float, Vector3, Quaternion or Basis", "a float, Vector2 or Vector3", "a float or Vector3",
	}[p.slot.role]
	if p.slot.alone {
		wanted = "a float"
	}
	a.note(e, fmt.Sprintf("takes %s property %d for the %v, but its type is %s; expected %s", modeNames[m], p.index, p.slot.role, typeName(body[p.start:]), wanted))
}

func (a *audit) lacks(e *poseEntry, count int) {
	if a.entries[e.index].misfit == "" {
		a.note(e, fmt.Sprintf("names %s property %d, but a synchronizer has only %d, counted from 0", modeNames[always], len(e.slots[always])-1, count))
	}
}

var modeNames = [modes]string{`"always"`, `"on change"`}

// note reports a misfit at once, unless the entry is meant to meet synchronizers of every sort.
func (a *audit) note(e *poseEntry, misfit string) {
	if a.entries[e.index].misfit = misfit; !e.matchesAll() {
		a.report(e, misfit)
	}
}

func (a *audit) report(e *poseEntry, problem string) {
	if f := &a.entries[e.index]; !f.reported {
		f.reported, a.due = true, append(a.due, fmt.Sprintf("game.poses[%d]%s %s", e.index, e.label(), problem))
	}
}

func (p Pose) label() string {
	var parts []string
	if p.Path != "" {
		parts = append(parts, "path "+strconv.Quote(p.Path))
	}
	if p.Scene != nil {
		parts = append(parts, fmt.Sprint("scene ", *p.Scene))
	}
	if p.Synchronizer != nil {
		parts = append(parts, fmt.Sprint("synchronizer ", *p.Synchronizer))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// Warnings implements games.Warner.
func (d *directory) Warnings() []string {
	a := &d.audit
	if !a.judged && !a.first.IsZero() && (a.over || a.last.Sub(a.first) >= auditPatience) {
		a.judged = true
		for i, f := range a.entries {
			e := &d.game.entries[i]
			if !f.matched {
				a.report(e, "has matched no synchronizer so far")
			}
			for m := range modes {
				if !f.reported && len(e.slots[m]) > 0 && !f.fitted[m] {
					a.report(e, cmp.Or(f.misfit, "names "+modeNames[m]+" properties that its synchronizers have not sent so far"))
				}
			}
		}
	}
	due := a.due
	a.due = nil
	return due
}
