package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/fields"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// MaxTickRate is the highest rate of a game's ticks.
const MaxTickRate = 1000

var axes = map[string]world.Vec3{
	"x": {1, 0, 0}, "y": {0, 1, 0}, "z": {0, 0, 1},
	"-x": {-1, 0, 0}, "-y": {0, -1, 0}, "-z": {0, 0, -1},
}

type compiler struct{ *fields.Compiler }

// Mistakes returns all that is wrong with the settings.
func (s Settings) Mistakes() []Mistake {
	_, mistakes := compile(s)
	return mistakes
}

func compile(s Settings) (*Game, []Mistake) {
	c := &compiler{fields.NewCompiler(s.ByteOrder)}
	if len(s.MoreSnapshots) >= maxKinds || len(s.Batches) > maxKinds {
		return nil, []Mistake{{Key: "snapshot", Message: fmt.Sprintf("a layout may have at most %d kinds of snapshot, and of batch", maxKinds)}}
	}
	g := &Game{client: s.Client, forgetAfter: s.Snapshot.ForgetAfter, kinds: 1 + len(s.MoreSnapshots)}
	snapshots := c.snapshots(s)
	c.notices(g, s)
	c.batches(g, s)
	g.messages, g.snapshot = append(g.messages, snapshots...), snapshots[0]
	if g.whyWhole() != "" {
		g.client.Omission, g.client.Splitting = false, false
	}
	c.checkHabits(s, g)
	g.description = c.describe(s, snapshots)
	g.ticked = g.snapshot.Has(fields.Tick) && s.TickRate > 0
	g.released = isReleased(s, g.snapshot.Format)
	return g, c.Mistakes
}

// whyWhole says why a stock client gets whole snapshots whatever it tolerates, if it does.
func (g *Game) whyWhole() string {
	switch {
	case g.batchOn(g.snapshot.channel) != nil:
		return "they come in batches"
	case g.snapshot.reliable:
		return "they are reliable"
	}
	return g.snapshot.WhyWhole()
}

func (c *compiler) snapshots(s Settings) (all []message) {
	for i, kind := range append([]Snapshot{s.Snapshot}, s.MoreSnapshots...) {
		prefix := "snapshot."
		if len(s.MoreSnapshots) > 0 {
			prefix = fmt.Sprintf("snapshot[%d].", i)
		}
		if i > 0 && kind.ForgetAfter != 0 {
			c.Fail(prefix+"forget_after", "applies only to the first kind of snapshot")
		}
		all = append(all, message{c.Snapshot(prefix, kind.Header, kind.Record, kind.Trailer), State, kind.Channel, i, kind.Reliable})
	}
	return all
}

func (c *compiler) notice(g *Game, kind Kind, channel uint8, key string, list []Field, roles ...fields.Role) *fields.Format {
	f := c.Notice(strings.TrimSuffix(key, ".fields"), key, list, roles...)
	if !f.Marked() {
		c.Fail(key, "needs a field with equals, by which the message is recognised")
	}
	if (kind == Spawn || kind == Despawn) && !f.Has(fields.ID) {
		c.Fail(key, "needs a field with the role id")
	}
	g.messages = append(g.messages, message{Format: f, kind: kind, channel: channel})
	return f
}

func (c *compiler) notices(g *Game, s Settings) {
	knowsPlayer := false
	if n := s.Welcome; n != nil {
		f := c.notice(g, Welcome, n.Channel, "welcome.fields", n.Fields, fields.Player, fields.ID)
		if knowsPlayer = f.Has(fields.Player); !knowsPlayer && !f.Has(fields.ID) {
			c.Fail("welcome.fields", "needs a field with the role player or id")
		}
	}
	if n := s.Spawn; n != nil {
		if c.notice(g, Spawn, n.Channel, "spawn.fields", n.Fields, fields.ID, fields.Owner, fields.Prefab).Has(fields.Owner) && !knowsPlayer {
			i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Role == fields.Owner.String() })
			c.Fail(fmt.Sprintf("spawn.fields[%d].role", i), "an owner needs a welcome with the role player to be compared with")
		}
	}
	if n := s.Despawn; n != nil {
		c.notice(g, Despawn, n.Channel, "despawn.fields", n.Fields, fields.ID)
	}
}

func (c *compiler) batches(g *Game, s Settings) {
	for i, b := range s.Batches {
		key := fmt.Sprintf("batch[%d]", i)
		if g.batchOn(b.Channel) != nil {
			c.Fail(key+".channel", "an earlier batch is also on channel %d", b.Channel)
		}
		g.batches = append(g.batches, message{Format: c.Notice(key+".header", key+".header", b.Header), kind: Other, channel: b.Channel})
		if len(b.Others) > maxKinds {
			c.Fail(key+".others", "has %d messages; the limit is %d", len(b.Others), maxKinds)
			continue
		}
		for j, list := range b.Others {
			c.notice(g, Other, b.Channel, fmt.Sprintf("%s.others[%d].fields", key, j), list)
		}
	}
}

func (c *compiler) checkHabits(s Settings, g *Game) {
	if s.Client.Splitting && !s.Client.Omission {
		c.Fail("client.splitting", "needs omission too: each part of a split snapshot leaves objects out")
	}
	if g.client.Omission && s.Despawn == nil && s.Snapshot.ForgetAfter == 0 {
		c.Fail("client.omission", "needs despawn or snapshot.forget_after, or an object that has gone would be sent for ever")
	}
	checkDuration := func(key string, d time.Duration) {
		if d != 0 && (d < 50*time.Millisecond || d > time.Hour) {
			c.Fail(key, "must be from 50ms to 1h")
		}
	}
	checkDuration("client.longest_silence", s.Client.LongestSilence)
	checkDuration("snapshot.forget_after", s.Snapshot.ForgetAfter)
}

func (c *compiler) describe(s Settings, snapshots []message) games.Description {
	up, known := axes[cmp.Or(s.Up, "y")]
	if !known {
		c.Fail("up", "must be x, y, z, -x, -y or -z")
	}
	units := cmp.Or(s.UnitsPerMetre, 1)
	if !within(units, 1e-6, 1e6) {
		c.Fail("units_per_metre", "must be from 0.000001 to 1000000")
	}
	if !within(s.Gravity, 0, 1e6) {
		c.Fail("gravity", "must be from 0 to 1000000")
	}
	ticks := slices.ContainsFunc(snapshots, func(m message) bool { return m.Has(fields.Tick) })
	regrouped := snapshots[0].Has(fields.Tick) && (s.Client.Omission || s.Client.Splitting)
	if s.TickRate < 0 || s.TickRate > MaxTickRate || s.TickRate == 0 && regrouped {
		c.Fail("tick_rate", "a header with a tick needs the number of ticks in a second, from 1 to %d", MaxTickRate)
	} else if !ticks && s.TickRate != 0 {
		c.Fail("tick_rate", "needs a field with the role tick in snapshot.header")
	}
	return games.Description{
		UnitsPerMetre:  float32(units),
		Up:             up,
		Gravity:        float32(s.Gravity),
		TickRate:       float32(cmp.Or(s.TickRate, records.ClockRate)),
		LongestSilence: s.Client.LongestSilence,
		RepeatsRest:    true,
	}
}

// within is false for NaN.
func within(v, least, most float64) bool { return v >= least && v <= most }
