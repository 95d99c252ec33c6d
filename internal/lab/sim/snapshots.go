package sim

import (
	"cmp"
	"slices"

	"snaprelay/games/tessera/tesserawire"
)

const (
	// Interval is the number of ticks between the host's snapshots.
	Interval = 3

	repeats       = 3
	refreshRounds = 40
	packetBytes   = 1100
	leastBudget   = 128
)

// sendLegacy sends one Snapshot of any size: what changed lately, and a slice of the rest.
func (h *Host) sendLegacy(g *guest, header tesserawire.Header) {
	round := h.tick / Interval
	everything := h.options.Everything || g.snapshots < repeats
	records, count := h.scratch[:0], 0
	for i := range h.objects {
		o := &h.objects[i]
		if listed := everything || round-o.changedAt < repeats || (round+o.id)%refreshRounds == 0; !listed || !o.exists {
			continue
		}
		start := len(records)
		records = o.appendRecord(records, g.id, false)
		count++
		if o.owner == g.id {
			g.own[h.tick] = slices.Clone(records[start:])
		}
	}
	h.scratch = records
	snapshot := append(tesserawire.AppendHeader(nil, tesserawire.TypeSnapshot, header, count), records...)
	g.audit.noteMessage(snapshot)
	g.sendUnreliable(snapshot)
}

// lastSent is what the optimized mode remembers of one object for one client.
type lastSent struct {
	tick      uint32 // zero if never
	changedAt uint32
	repeats   int
	dormant   bool
}

func (s lastSent) outdated(o *hostObject) bool {
	return s.tick == 0 || s.changedAt != o.changedAt || s.dormant != o.state.Asleep
}

// candidates returns the slots of other objects that are due, least recently sent first.
func (h *Host) candidates(g *guest) []int {
	var slots []int
	for slot := range h.objects {
		o, sent := &h.objects[slot], g.sent[slot]
		stale := !sent.dormant && h.tick-sent.tick >= refreshRounds*Interval
		if o.exists && o != g.player && (sent.outdated(o) || sent.repeats < repeats || stale) {
			slots = append(slots, slot)
		}
	}
	slices.SortFunc(slots, func(a, b int) int {
		return cmp.Or(cmp.Compare(g.sent[a].tick, g.sent[b].tick), cmp.Compare(h.objects[a].id, h.objects[b].id))
	})
	return slots
}

// sendOptimized sends SnapshotParts within the round's budget. Every prop is dormant while it sleeps.
func (h *Host) sendOptimized(g *guest, header tesserawire.Header) {
	budget := max(leastBudget, h.options.Budget*Interval/TickRate)
	out := partWriter{guest: g, header: header}
	if g.player != nil {
		g.own[h.tick] = g.player.appendRecord(nil, g.id, false)
		out.add(g.own[h.tick], false)
		out.close()
	}
	for _, slot := range h.candidates(g) {
		o, sent := &h.objects[slot], &g.sent[slot]
		dormant := o.state.Asleep
		h.scratch = o.appendRecord(h.scratch[:0], g.id, dormant)
		if h.options.Budget > 0 && out.spent+out.cost(h.scratch, dormant) > budget {
			continue
		}
		out.add(h.scratch, dormant)
		count := sent.repeats + 1
		if dormant {
			count = repeats
		} else if sent.outdated(o) {
			count = 1
		}
		*sent = lastSent{h.tick, o.changedAt, count, dormant}
	}
	out.close()
	if out.spent == 0 {
		g.sendUnreliable(tesserawire.AppendHeader(nil, tesserawire.TypePart, header, 0))
	}
}

// partWriter cuts one round's records into parts.
type partWriter struct {
	guest   *guest
	header  tesserawire.Header
	records []byte
	count   int
	dormant bool
	spent   int
}

func (w *partWriter) opens(record []byte, dormant bool) bool {
	return w.count == 0 || dormant != w.dormant || tesserawire.HeaderSize+len(w.records)+len(record) > packetBytes
}

func (w *partWriter) cost(record []byte, dormant bool) int {
	if w.opens(record, dormant) {
		return tesserawire.HeaderSize + len(record)
	}
	return len(record)
}

func (w *partWriter) add(record []byte, dormant bool) {
	w.spent += w.cost(record, dormant)
	if w.opens(record, dormant) {
		w.close()
	}
	w.records, w.count, w.dormant = append(w.records, record...), w.count+1, dormant
}

func (w *partWriter) close() {
	if w.count == 0 {
		return
	}
	part := append(tesserawire.AppendHeader(nil, tesserawire.TypePart, w.header, w.count), w.records...)
	if w.dormant {
		w.guest.sendReliable(part)
	} else {
		w.guest.sendUnreliable(part)
	}
	w.records, w.count = w.records[:0], 0
}
