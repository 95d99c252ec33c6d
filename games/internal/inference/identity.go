package inference

import "fmt"

// identity is how the rows of one object are matched up. With no bits, it is by their index.
type identity struct {
	number
	// repeats is the share of bytes that are as in the object's last row.
	repeats float64
	why     string
}

func (id identity) of(row []byte, index int) uint64 {
	if id.bits == 0 {
		return uint64(index)
	}
	return id.raw(row)
}

// findIdentity returns the integer by which rows are most like the last ones of their object.
func findIdentity(c cut) identity {
	some := c.messages
	for _, w := range byWindow(c.messages) {
		if len(some) == len(c.messages) || size(w) > size(some) {
			some = w
		}
	}
	rows, n := 0, 0
	for ; n < len(some) && (rows < 1000 || n < 6 || some[n].at-some[0].at < 0.25 && rows < 30000); n++ {
		rows += c.records(some[n])
	}
	some = some[:n]
	byIndex := c.continuity(identity{}, some)
	best := identity{repeats: byIndex}
	most := 0.995 * byIndex // an id that does as well is better, as objects may yet come and go
	for _, bytes := range []int{1, 2, 4} {
		for offset := 0; offset+bytes <= c.stride; offset++ {
			id := identity{number: unsignedAt(offset, bytes, false)}
			if !c.unique(id, some) {
				continue
			}
			// Of those that do equally well, the narrowest and first is taken.
			if id.repeats = c.continuity(id, some); id.repeats > most {
				best, most = id, id.repeats*1.002
			}
		}
	}
	if best.bits > 0 {
		best.why = fmt.Sprintf("it differs within a message, and by it %.0f%% of a record's bytes repeat, against %.0f%% by the index", 100*best.repeats, 100*byIndex)
	}
	return best
}

// unique reports whether no two rows of a message have one id, and the ids of one message come again.
func (c cut) unique(id identity, messages []message) bool {
	lastIn := map[uint64]int{}
	var known tally
	for at, m := range messages {
		for i := range c.records(m) {
			key := id.raw(c.row(m, i))
			if lastIn[key] == at+1 {
				return false
			}
			known.add(lastIn[key] > 0)
			lastIn[key] = at + 1
		}
	}
	return len(lastIn) > 1 && known.share() > 0.3
}

// continuity is the share of bytes that are as they were in the object's last row.
func (c cut) continuity(id identity, messages []message) float64 {
	type sighting struct {
		row []byte
		at  float64
	}
	last := map[uint64]sighting{}
	same, all := 0, 1
	for _, m := range messages {
		for i := range c.records(m) {
			row := c.row(m, i)
			key := id.of(row, i)
			if before := last[key]; m.at-before.at <= longestStep {
				for j, b := range before.row {
					if b == row[j] {
						same++
					}
				}
			}
			last[key], all = sighting{row, m.at}, all+len(row)
		}
	}
	return float64(same) / float64(all)
}
