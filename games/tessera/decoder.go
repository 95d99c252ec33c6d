package tessera

import (
	"bytes"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/records"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

// hostRepeats is how many snapshots running list a change. While fewer are
// lost, an object that a snapshot leaves out has not changed.
const hostRepeats = 3

// decoder reads the host's messages into the table.
type decoder struct {
	roster
	coder   Coder
	formats *formats
	// passing is set for a client that cannot take parts, or a host that sends no replaceable state.
	passing bool
	// restarted is set when the host's ticks need not follow on from the newest.
	restarted bool
	welcomed  bool
	// sawForward is set while the newest message is a Forward.
	sawForward bool
	ticks      records.Ticks

	expanded []byte
	players  []uint32
}

func newDecoder(table *world.Table, coder Coder, formats *formats) *decoder {
	table.Hold(nil) // the client drops whatever overtakes its Welcome
	return &decoder{roster: newRoster(table), coder: coder, formats: formats}
}

// Decode implements games.Session.
func (d *decoder) Decode(now time.Time, m *world.Message) (games.Verdict, error) {
	data := m.Data
	if d.sawForward = false; d.passing || len(data) == 0 {
		return games.Forward, nil
	}
	if data[0] == wire.TypeCompressed {
		expanded, err := wire.Expand(d.expanded[:0], d.coder, data)
		if err != nil {
			return games.Forward, err
		}
		d.expanded, data = expanded, expanded
	}
	d.Age(now)
	switch data[0] {
	case wire.TypeSnapshot, wire.TypePart:
		return d.snapshot(now, data)
	case wire.TypeWelcome:
		return games.Forward, d.welcome(data, m)
	case wire.TypeResume:
		d.passThrough() // a migrated game has objects and owners that were never announced here
		return games.Forward, nil
	}
	return games.Forward, d.notice(data)
}

// CopiesState implements games.Copier.
func (*decoder) CopiesState() {}

func (d *decoder) passThrough() {
	d.passing = true
	d.table.Hold(nil)
}

func (d *decoder) welcome(data []byte, m *world.Message) error {
	welcome, err := wire.ParseWelcome(data)
	if err != nil {
		return err
	}
	if welcome.Oldest || welcome.Lockstep {
		d.passThrough()
		return nil
	}
	if welcome.Deltas {
		// A delta needs its baseline, which the relay may choose not to send.
		m.Data = wire.WithoutDeltas(data)
	}
	if d.table.Habits = (world.Habits{Interpolates: true}); welcome.Later {
		d.table.Habits = laterHabits
	}
	d.client, d.restarted, d.welcomed = welcome.Client, d.welcomed, true
	d.table.Release(nil)
	return nil
}

// notice learns from a message that is forwarded.
func (d *decoder) notice(data []byte) (err error) {
	switch data[0] {
	case wire.TypeSpawn:
		var spawn wire.Spawn
		if spawn, err = wire.ParseSpawn(data); err == nil {
			err = d.spawn(spawn)
		}
	case wire.TypeDespawn:
		var despawn wire.Despawn
		if despawn, err = wire.ParseDespawn(data); err == nil {
			d.lives.Despawn(despawn.ID)
		}
	case wire.TypeOwner:
		var owner wire.Owner
		if owner, err = wire.ParseOwner(data); err == nil {
			err = d.changeOwner(owner)
		}
	case wire.TypeHide:
		var id, tick uint32
		if id, tick, err = wire.ParseHide(data); err == nil {
			err = d.hide(id, tick)
		}
	case wire.TypeForward:
		if d.players, err = wire.ParseForward(data, d.players[:0]); err == nil {
			d.sawForward, d.table.Habits = true, laterHabits
			err = d.simulateFromInput(d.players)
		}
	case wire.TypeCustom:
		if len(data) > 1 && (data[1] == customRopes || data[1] == customCarving) {
			d.table.AfterDelivery(d.oweFragments)
		}
	}
	return err
}

// The Custom messages with which a client creates fragments.
const (
	customRopes   = 240
	customCarving = 251
)

func (d *decoder) snapshot(now time.Time, data []byte) (games.Verdict, error) {
	b := batches.Get().(*batch)
	defer b.free()
	header, records, err := wire.ParseSnapshot(data, b.records)
	if b.records = records; err != nil {
		return games.Forward, err
	}
	verdict := games.PartOfRound
	if data[0] == wire.TypeSnapshot {
		verdict = games.WholeRound
	}
	stamp := d.stampOf(now, header, data, verdict == games.WholeRound)
	b.prefetch(d.table)
	for _, record := range records {
		if err := d.record(stamp, record); err != nil {
			return games.Forward, err
		}
	}
	return verdict, nil
}

// stampOf returns the stamp of a message's records, and starts a round if that is due.
// The tick stays the host's, since the client keeps time by it.
func (d *decoder) stampOf(now time.Time, header wire.Header, data []byte, whole bool) *world.Stamp {
	newest, interval := d.table.Newest(), uint32(max(header.Interval, 1))
	period := time.Duration(interval) * time.Second / tickRate
	move, ahead := d.ticks.Judge(now, records.Tick{Value: uint64(header.Tick), Bits: 32, Period: period})
	// With no Welcome the client waits for its newest tick to be passed, and a short wait is not worth the table.
	if d.restarted || move == records.Rewound && ahead <= -tickRate {
		d.restarted, newest = false, nil
		records.Restart(d.table)
	}
	if newest != nil && move == records.Stayed {
		return newest
	}
	stamp := &world.Stamp{Header: bytes.Clone(data[stampOffset:countOffset]), Tick: header.Tick, HasTick: true, Period: period}
	if newest == nil || ahead >= 0 {
		d.ticks.Begin(now, uint64(header.Tick))
		d.table.Advance(stamp, whole && newest != nil && header.Tick-newest.Tick <= hostRepeats*interval)
	}
	return stamp
}

func (d *decoder) record(stamp *world.Stamp, record wire.Record) error {
	o, err := d.object(record.ID)
	if err != nil {
		return err
	}
	if !d.lives.Heard(o, stamp) {
		return nil
	}
	if !d.supersedes(stamp, o) {
		d.table.Counters[world.Stale]++
		return nil
	}
	if o.State.Stamp != nil && bytes.Equal(o.State.Record, record.Encoded) {
		d.table.Repeat(o, stamp)
		return nil
	}
	kind, state := record.Kind(), world.State{Stamp: stamp, Has: world.HasPose, Asleep: record.Sleeping(), Record: record.Encoded}
	if record.ReadMotion(&state.Pose, &state.Velocity, &state.Spin); kind.HasVelocity() {
		state.Has |= world.HasVelocity
	}
	reclassify := o.State.Stamp == nil || wire.Encoded(o.State.Record).Kind() != kind
	d.table.Update(o, &state)
	if reclassify {
		d.formats.quantizedBody = d.formats.quantizedBody || kind == wire.QuantizedBody
		d.classify(o)
	}
	return nil
}

func (d *decoder) supersedes(stamp *world.Stamp, o *world.Object) bool {
	if o.State.Stamp != nil {
		return after(stamp.Tick, o.State.Stamp.Tick) || stamp == d.table.Newest() && stamp != o.State.Stamp
	}
	facts := d.facts[o.Key]
	return !facts.hidden || after(stamp.Tick, facts.hiddenAt)
}

// after compares ticks as the client does, across their wrap.
func after(tick, other uint32) bool { return int32(tick-other) > 0 }
