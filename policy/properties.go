package policy

import "snaprelay/world"

// chooseProperties leaves out of an update the changed properties beyond the object's cap.
// Each ranks by its priority, plus one for every update that has left it out.
func (s *Scheduler) chooseProperties(u *world.Update, e *entry, view world.View) {
	t := u.Object.Treatment
	if t.MaxProperties == 0 || !view.Divisible || !e.everSent {
		return
	}
	var changed [world.Properties]bool
	changed[world.PropertyPosition] = !(view.Deviation.Position <= s.tolerance.Position)
	changed[world.PropertyRotation] = !(view.Deviation.Rotation <= s.tolerance.Rotation)
	changed[world.PropertyData] = view.Missing
	rank := func(p world.Property) float32 { return t.PropertyPriority[p] + float32(e.missed[p]) }
	for p := range world.Properties {
		ahead := 0
		for other := range world.Properties {
			if changed[other] && (rank(other) > rank(p) || rank(other) == rank(p) && other < p) {
				ahead++
			}
		}
		if u.Omit[p] = changed[p] && ahead >= t.MaxProperties; u.Omit[p] {
			u.Final, u.Reliable = false, false
		}
	}
}

func (e *entry) notePropertiesSent(u world.Update) {
	for p, omitted := range u.Omit {
		if e.missed[p] = min(e.missed[p], 254) + 1; !omitted {
			e.missed[p] = 0
		}
	}
}
