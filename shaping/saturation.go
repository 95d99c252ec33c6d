package shaping

// Saturation tells how often a player's budget has run out.
type Saturation struct {
	// Rounds counts those that ended in debt, and Passes those that ended with updates unsent.
	Rounds, Passes Runs
}

// Runs counts how often something held, and how many times in a row.
type Runs struct {
	Tracked, Saturated uint64
	Current, Longest   uint64
}

func (r *Runs) note(saturated bool) {
	r.Tracked++
	if !saturated {
		r.Current = 0
		return
	}
	r.Saturated++
	r.Current++
	r.Longest = max(r.Longest, r.Current)
}

// Saturation returns the counts so far.
func (s *Shaper) Saturation() Saturation { return s.saturation }
