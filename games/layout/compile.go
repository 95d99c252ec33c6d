package layout

import (
	"cmp"
	"fmt"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	"snaprelay/world"
)

// MaxTickRate is the highest rate of a game's ticks.
const MaxTickRate = 1000

var axes = map[string]world.Vec3{
	"x": {1, 0, 0}, "y": {0, 1, 0}, "z": {0, 0, 1},
	"-x": {-1, 0, 0}, "-y": {0, -1, 0}, "-z": {0, 0, -1},
}

// compiler collects every mistake instead of stopping at the first.
type compiler struct {
	big      bool
	mistakes []Mistake
}

func (c *compiler) fail(key, format string, args ...any) {
	c.mistakes = append(c.mistakes, Mistake{key, fmt.Sprintf(format, args...)})
}

// Mistakes returns all that is wrong with the settings.
func (s Settings) Mistakes() []Mistake {
	_, mistakes := compile(s)
	return mistakes
}

func compile(s Settings) (*Game, []Mistake) {
	c := &compiler{big: s.ByteOrder == "big"}
	if !c.big && cmp.Or(s.ByteOrder, "little") != "little" {
		c.fail("byte_order", "must be little or big")
	}
	g := &Game{client: s.Client, channel: s.Snapshot.Channel, forgetAfter: s.Snapshot.ForgetAfter}
	g.header = c.fields("snapshot.header", s.Snapshot.Header, roleTick, roleCount)
	g.record = c.fields("snapshot.record", s.Snapshot.Record, roleID, rolePosition, roleX, roleY, roleZ, roleXYZW, roleWXYZ, roleYaw)
	c.checkRecord(&g.record)
	c.notices(g, s)
	c.checkHabits(s)
	g.description = c.describe(s, g.header.has(roleTick))
	return g, c.mistakes
}

func (p *program) has(r role) bool { return p.byRole[r] >= 0 }

func (c *compiler) checkRecord(p *program) {
	const key = "snapshot.record"
	if !p.has(roleID) {
		c.fail(key, "needs a field with the role id")
	}
	if len(p.motion) > 0 && !p.has(rolePosition) && (!p.has(roleX) || !p.has(roleY) && !p.has(roleZ)) {
		c.fail(key, "needs a whole position: the role position, or x with y or z or both")
	}
}

func (c *compiler) notices(g *Game, s Settings) {
	add := func(kind Kind, n *Notice, roles ...role) *program {
		key := string(kind) + ".fields"
		p := c.fields(key, n.Fields, roles...)
		if p.lastMark < 0 {
			c.fail(key, "needs a field with equals, by which the message is recognised")
		}
		if kind != Welcome && !p.has(roleID) {
			c.fail(key, "needs a field with the role id")
		}
		g.notices = append(g.notices, notice{p, kind, n.Channel})
		return &p
	}
	knowsPlayer := false
	if s.Welcome != nil {
		p := add(Welcome, s.Welcome, rolePlayer, roleID)
		if knowsPlayer = p.has(rolePlayer); !knowsPlayer && !p.has(roleID) {
			c.fail("welcome.fields", "needs a field with the role player or id")
		}
	}
	if s.Spawn != nil {
		if p := add(Spawn, s.Spawn, roleID, roleOwner, rolePrefab); p.has(roleOwner) && !knowsPlayer {
			c.fail(fmt.Sprintf("spawn.fields[%d].role", p.byRole[roleOwner]), "an owner needs a welcome with the role player to be compared with")
		}
	}
	if s.Despawn != nil {
		add(Despawn, s.Despawn, roleID)
	}
}

func (c *compiler) checkHabits(s Settings) {
	if s.Client.Splitting && !s.Client.Omission {
		c.fail("client.splitting", "needs omission too: each part of a split snapshot leaves objects out")
	}
	if s.Client.Omission && s.Despawn == nil && s.Snapshot.ForgetAfter == 0 {
		c.fail("client.omission", "needs despawn or snapshot.forget_after, or an object that has gone would be sent for ever")
	}
	checkDuration := func(key string, d time.Duration) {
		if d != 0 && (d < 50*time.Millisecond || d > time.Hour) {
			c.fail(key, "must be from 50ms to 1h")
		}
	}
	checkDuration("client.longest_silence", s.Client.LongestSilence)
	checkDuration("snapshot.forget_after", s.Snapshot.ForgetAfter)
}

func (c *compiler) describe(s Settings, ticks bool) games.Description {
	up, known := axes[cmp.Or(s.Up, "y")]
	if !known {
		c.fail("up", "must be x, y, z, -x, -y or -z")
	}
	units := cmp.Or(s.UnitsPerMetre, 1)
	if !within(units, 1e-6, 1e6) {
		c.fail("units_per_metre", "must be from 0.000001 to 1000000")
	}
	if !within(s.Gravity, 0, 1e6) {
		c.fail("gravity", "must be from 0 to 1000000")
	}
	if ticks && (s.TickRate < 1 || s.TickRate > MaxTickRate) {
		c.fail("tick_rate", "a header with a tick needs the number of ticks in a second, from 1 to %d", MaxTickRate)
	} else if !ticks && s.TickRate != 0 {
		c.fail("tick_rate", "needs a field with the role tick in snapshot.header")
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
