package pipeline

import (
	"cmp"
	"time"

	"snaprelay/internal/edge/motion"
	"snaprelay/world"
)

const (
	// burstGap is the silence between two bursts of state.
	burstGap = 2 * gatherTime
	// mostGathered bounds the bytes that are gathered.
	mostGathered = 1 << 20
	// backedUp is how long reliable state must have waited for the link before newer motion replaces it.
	backedUp = 30 * time.Millisecond
)

// gathering collects the messages of one burst, so that they share packets and are ranked together.
// It waits only while the burst is shorter or longer than the one before.
type gathering struct {
	messages        []passing
	bytes           int
	began, heard    time.Time
	count, expected int // of state, in this burst and the last
}

// add reports whether the burst is complete.
func (g *gathering) add(now time.Time, m passing) bool {
	if len(g.messages) == 0 {
		g.began = now
	}
	if g.messages, g.bytes = append(g.messages, m), g.bytes+len(m.Data); m.state == nil {
		return g.bytes > mostGathered
	}
	if now.Sub(g.heard) > burstGap {
		g.count, g.expected = 0, g.count
	}
	g.count, g.heard, g.bytes = g.count+1, now, g.bytes+m.state.Size
	return g.count == g.expected || g.bytes > mostGathered
}

func (g *gathering) due() time.Time {
	if len(g.messages) == 0 {
		return time.Time{}
	}
	return earliest(g.heard.Add(gatherTime), g.began.Add(longestGather))
}

// channel holds reliable state back while the last packet of it waits in the shaper, so that
// the backlog is never more than the newest motion. What follows on the channel keeps its place.
type channel struct {
	last  *byte // the start of that packet, or nil
	holds bool
	held  []passing
	bytes int
	since time.Time
}

func (c *channel) free() bool { return c.last == nil }

func (l *outlined) flush(now time.Time) error {
	g := &l.gathering
	defer func() {
		clear(g.messages)
		g.messages, g.bytes = g.messages[:0], 0
	}()
	if len(g.messages) == 0 {
		return nil
	}
	defer l.totals.Encode.since(time.Now())
	return l.send(now, l.ration(now, g.messages)...)
}

// send gives messages to the shaper in order, or holds those whose channel is not free.
func (l *outlined) send(now time.Time, messages ...passing) error {
	// What is free now stays so for all of these.
	for _, c := range l.channels {
		c.holds = !c.free() || len(c.held) > 0
	}
	for _, m := range messages {
		var err error
		switch c := l.channels[m.Channel]; {
		case c != nil && c.holds && m.Delivery != world.Unsequenced:
			err = l.hold(now, c, m)
		case m.state != nil:
			l.batch = append(l.batch, m.state)
		default:
			if err = l.encode(now); err == nil {
				err = l.shaper.Forward(now, motion.Escape(m.Message))
			}
		}
		if err != nil {
			return err
		}
	}
	return l.encode(now)
}

func (l *outlined) hold(now time.Time, c *channel, m passing) error {
	if len(c.held) == 0 {
		c.since = now
	}
	c.held, c.bytes = append(c.held, m), c.bytes+len(m.Data)+messageCost
	if m.state != nil {
		c.bytes += m.state.Size
	}
	if limit := l.options.Limits.QueueBytes; c.bytes > limit && len(c.held) > 1 {
		c.last = nil // as packets they are small, and the shaper has the same limit on those
		return l.release(now)
	}
	return nil
}

// release sends what has been held on the channels that are free again.
func (l *outlined) release(now time.Time) error {
	for _, c := range l.channels {
		held := c.held
		if !c.free() || len(held) == 0 {
			continue
		}
		if c.held, c.bytes = nil, 0; now.Sub(c.since) >= backedUp {
			l.keepNewest(held)
		}
		if err := l.send(now, held...); err != nil {
			return err
		}
	}
	return nil
}

// keepNewest leaves out the motion that a later one of some messages replaces. All else in them still arrives.
func (l *outlined) keepNewest(held []passing) {
	newest := map[*motion.Row]*motion.Message{}
	for i := len(held) - 1; i >= 0; i-- {
		m := held[i].state
		if m == nil || m.Delivery != world.Reliable {
			continue
		}
		for j := range m.Pieces {
			p := &m.Pieces[j]
			if later := newest[p.Row]; later == nil {
				newest[p.Row] = m
			} else if later != m && p.Row.Object != nil {
				if _, lacking := l.encoder.Omit(m, p); lacking {
					l.table.Counters[world.Superseded]++
				}
			}
		}
	}
}

func (l *outlined) encode(now time.Time) error {
	if len(l.batch) == 0 {
		return nil
	}
	defer func() {
		clear(l.batch)
		l.batch = l.batch[:0]
	}()
	for _, m := range l.batch {
		l.totals.StateAge.note(now.Sub(m.At))
	}
	room := min(cmp.Or(l.options.Shaping.PacketBytes, l.overhead.Payload), l.overhead.Payload)
	return l.forward(now, l.encoder.Encode(l.packets[:0], l.batch, room))
}

func (l *outlined) forward(now time.Time, packets []world.Message) error {
	l.packets = packets
	defer clear(packets)
	for _, m := range packets {
		l.meter.sentFrame(now, m.Data)
		l.budget.spend(now, len(m.Data), l.overhead.Cost(len(m.Data)))
		if !motion.IsOrdered(m.Data) {
			l.pollAt = now.Add(max(pollAfter, 2*l.shaper.Link().RoundTrip))
		} else {
			if l.channels[m.Channel] == nil {
				l.channels[m.Channel] = new(channel)
			}
			l.channels[m.Channel].last = &m.Data[0]
		}
		if err := l.shaper.Forward(now, m); err != nil {
			return err
		}
	}
	return nil
}

// left hears of each message that has left the shaper's queue.
func (l *outlined) left(data []byte) {
	if !motion.IsPacket(data) {
		return
	}
	l.budget.waiting -= len(data)
	for _, c := range l.channels {
		if c.last == &data[0] {
			c.last = nil
		}
	}
}
