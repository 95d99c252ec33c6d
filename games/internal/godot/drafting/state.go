package drafting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"snaprelay/games/internal/evidence"
	"snaprelay/games/internal/godot/variant"
)

const (
	// State is sent for each object at least this often.
	slowestPeriod = time.Second
	// Slower reliable calls may well be shots or orders, unless a crowd of objects keeps the same pace.
	slowestReliable, slowestOfCrowd, crowd = 70 * time.Millisecond, 220 * time.Millisecond, 16
	// leastBurst is how many updates in a row are a move, and not a salvo.
	leastBurst = 20
)

// verdict is what a method turned out to be.
type verdict struct {
	subjects []*table // one for each kind of object that it is about; none unless it looks like state
	motions  []*Motion
	why      []string
	period   time.Duration
	doubt    string // why it might be an event instead
}

func (v *verdict) isState() bool { return len(v.subjects) > 0 }

// axisWords are for a role's separate numbers.
var axisWords = map[string][]string{
	"position": {"x", "y", "z"}, "velocity": {"vx", "vy", "vz"}, "rotation": {"rx", "ry", "rz"}, "quaternion": {"qx", "qy", "qz", "qw"},
}

func (c *Calls) judge() {
	for _, m := range c.methods {
		if m.args != nil {
			m.judge()
		}
	}
	placed := slices.DeleteFunc(slices.Clone(c.methods), func(m *method) bool {
		return len(m.motions) == 0 || m.motions[0].position == nil || m.subjects[0].isRow || m.doubt != ""
	})
	for _, m := range c.methods {
		if !m.isState() || m.subjects[0].isRow || m.layout() != nil {
			continue
		}
		// One object's state may be spread over several properties or calls.
		for _, other := range placed {
			switch {
			case other == m || !m.sharesObjects(other):
			case len(m.motions) == 0:
				m.nameMotion([]*table{m.args}, other.motions[0])
			case slices.Contains(placed, m) && m.args.id == nil && m.period > 2*other.period && mostly(m.reliable, m.calls):
				m.doubt = "another call gives the same objects a position more often"
			}
		}
		if len(m.motions) == 0 {
			m.doubt = "nothing in it moves like a position"
			if m.reliable > 0 {
				m.subjects = nil
			}
		}
	}
}

func (m *method) sharesObjects(other *method) bool {
	return m.nodes == other.nodes && m.idAt == other.idAt && (m.args.id == nil) == (other.args.id == nil)
}

// judge finds subjects if the method is called again and again for the same objects.
func (m *method) judge() {
	for _, lead := range m.args.inner {
		alike := slices.DeleteFunc(slices.Clone(m.args.inner), func(t *table) bool { return t.parallel != lead })
		if len(alike) == 0 || lead.cadence() == 0 || !m.nameMotion(alike, nil) {
			continue
		}
		m.subjects = append(m.subjects, lead)
		// Lists of one length need not be about the same objects, if no ids say so.
		for _, t := range alike {
			if t.idsFrom == nil && t != lead && !t.meansSomething() && m.nameMotion([]*table{t}, nil) {
				m.subjects = append(m.subjects, t)
			}
		}
	}
	if !m.isState() {
		if m.args.cadence() == 0 {
			return
		}
		m.subjects = []*table{m.args}
		m.nameMotion(m.subjects, nil)
	}
	first := m.subjects[0]
	m.period = first.cadence()
	for _, t := range m.args.inner {
		if first.isRow && t.id != nil && !t.onlyIDs() && !slices.Contains(m.subjects, t) {
			m.subjects = append(m.subjects, t) // nothing in it moves, but its rows can be followed
		}
	}
	m.judgePacked()
	m.findStamp()
	switch reliable := mostly(m.reliable, m.calls); {
	case reliable && m.layout() != nil && !m.layout().Steady:
		m.doubt = "it is reliable, and lists only some objects each time"
	case m.layout() != nil:
	case first.inBursts(m.period):
		m.doubt = "it comes in bursts"
	case reliable && !first.isRow && m.period > slowestReliable && (m.period > slowestOfCrowd || first.objects() < crowd):
		m.doubt = "it is reliable, and slower than a frame"
	case reliable && first.isRow && 100*first.returns > first.rowsSeen && !m.splitsItself():
		m.doubt = "it is reliable, and lists only some objects each time"
	}
}

// cadence returns the usual time between an object's updates, or 0 if they are too few or too slow for state.
func (t *table) cadence() time.Duration {
	if len(t.gaps) < leastRounds || t.rowsSeen < 2*len(t.lives) {
		return 0
	}
	slices.Sort(t.gaps)
	if period := max(t.gaps[len(t.gaps)/2], time.Millisecond); period <= slowestPeriod {
		return period
	}
	return 0
}

func (t *table) inBursts(period time.Duration) bool {
	var total time.Duration
	pauses := 0
	for _, gap := range t.gaps {
		if total += gap; gap > max(4*period, 150*time.Millisecond) {
			pauses++
		}
	}
	return total > 2*period*time.Duration(len(t.gaps)) && len(t.gaps) < leastBurst*pauses
}

// splitsItself reports whether the host deals each round's rows out among several calls.
func (m *method) splitsItself() bool {
	t := m.subjects[0]
	return t.isRow && t.id != nil && mostly(t.returns, t.rowsSeen) && 3*m.followUp > m.calls
}

// nameMotion gives words to the values of some tables that describe the same objects, and reports whether there are any.
func (m *method) nameMotion(tables []*table, beside *Motion) bool {
	var leaves []*shape
	var values []Watched
	for _, t := range tables {
		for _, leaf := range t.leaves {
			if leaf.column >= 0 && leaf != t.id && leaf.word == "" {
				leaves, values = append(leaves, leaf), append(values, Watched{leaf.kind, t.sample, leaf.column})
			}
		}
	}
	// A direction in a call of its own is as likely to be input.
	motion := FindMotion(values, Vocabulary{Directions: beside == nil, SeparateQuaternions: true}, beside)
	for _, p := range motion.Parts {
		words := []string{p.Role}
		if n := len(p.Values); n == len(axisWords["quaternion"]) {
			words = axisWords["quaternion"]
		} else if n > 1 {
			words = axisWords[p.Role][:n]
		}
		for i, at := range p.Values {
			leaves[at].word = words[i]
		}
		label := strings.Join(words, ", ")
		if name := tables[0].name; name != "" {
			label += " in " + name
		}
		m.why = append(m.why, fmt.Sprintf("%s: %s.", label, p.Why))
	}
	if len(motion.Parts) > 0 {
		m.motions = append(m.motions, motion)
	}
	return len(motion.Parts) > 0
}

func (m *method) findStamp() {
	for _, leaf := range m.args.leaves {
		if leaf.word != "" || leaf == m.args.id || leaf.column < 0 || leaf.kind != variant.Int && leaf.kind != variant.Real {
			continue
		}
		if v := evidence.Stamp(m.clock.Columns(leaf.column)); v.Holds {
			leaf.word, m.why = "stamp", append(m.why, "stamp: "+v.Why+".")
			return
		}
	}
}

// idWord is "peer" if some of a table's ids are those of players.
func (t *table) idWord(peers map[string]bool) string {
	for key := range t.lives {
		if peers[key.id] {
			return "peer"
		}
	}
	return "id"
}

// objects returns how many the player who saw the most of them did.
func (t *table) objects() (most int) {
	counts := map[uint32]int{}
	for key := range t.lives {
		counts[key.player]++
		most = max(most, counts[key.player]-1)
	}
	return cmp.Or(most, 1)
}
