package layout_test

import (
	"bytes"
	"strings"
	"testing"

	"snaprelay/games"
	"snaprelay/games/layout"
	"snaprelay/world"
)

const eventful = `
client: {omission: true, splitting: true}
snapshot:
  channel: 0
  forget_after: 1s
  header: [{name: time, type: u8, role: seconds, scale: 1/20}, {name: n, type: varint, role: count}, {name: left, type: u16, role: remaining}]
  record:
    - {name: id, type: u8, role: id}
    - {name: at, type: i4, count: 2, role: position}
    - {name: v, type: i8, count: 2, role: velocity, scale: 1/250}
    - {name: flags, type: u8, role: event, mask: 0x80}
  trailer: {name: end, type: string}
`

func TestCountLengthAndTrailerAreRestored(t *testing.T) {
	p := join(t, parse(t, eventful))
	p.state(0, unhex("01 02 0c00 0111000000 0222000000 6100"))
	p.state(0, unhex("02 01 0600 0133000000 00"))
	p.expect(unhex("02 01 0600 0133000000 00"), unhex("01 01 0700 0222000000 6100"))

	p = join(t, parse(t, eventful))
	many := unhex("01 c801 e903")
	for id := range byte(200) {
		many = append(many, id, 0, 0, 0, 0)
	}
	p.state(0, append(many, 0))
	p.expect(append(many, 0))
}

func TestASlightChangeOfVelocityIsNotOwed(t *testing.T) {
	for record, want := range map[string]bool{"0111040000": false, "0111060000": true, "0111000001": true} {
		p := join(t, parse(t, eventful))
		p.state(0, unhex("01 01 0600 0111000000 00"))
		p.everything()
		if p.state(0, unhex("02 01 0600"+record+"00")); p.View(p.table.Find(1)).Missing != want {
			t.Errorf("%s: owed is not %v", record, want)
		}
	}
}

func TestEveryFormOfRotationShowsHowFarItTurned(t *testing.T) {
	for _, field := range []string{
		"count: 3, role: euler, turn: 628", "count: 3, role: smallest_three, scale: 1/200", "count: 2, role: direction, scale: 1/100",
		"count: 3, role: direction, scale: 1/100", "role: pitch, turn: 628", "role: roll, turn: 628, offset: 50",
	} {
		p := join(t, parse(t, `
client: {omission: true}
snapshot:
  channel: 0
  forget_after: 1s
  record: [{name: n, type: u8, role: length}, {name: id, type: u8, role: id}, {name: at, type: u4, count: 2, role: position}, {name: r, type: i8, `+field+`}]`))
		var second byte
		if strings.Contains(field, "direction") {
			second = 100
		}
		p.state(0, []byte{6, 1, 0, 0, second, 0})
		p.everything()
		p.state(0, []byte{6, 1, 0, 10, second, 0})
		if view := p.View(p.table.Find(1)); view.Missing || view.Deviation.Rotation < 0.095 || view.Deviation.Rotation > 0.105 {
			t.Errorf("%s: %+v, want a tenth of a radian", field, view)
		}
	}
}

func TestAnEventIsPassedOnOnceAndNothingOlderFollowsIt(t *testing.T) {
	const both = "02 02 0b00 0133000080 0244000000 00"
	for _, c := range []struct {
		client         layout.Client
		passed, queued string
	}{
		{layout.Client{Omission: true, Splitting: true}, "02 01 0600 0133000080 00", "02 01 0600 0244000000 00"},
		{layout.Client{Omission: true}, both, ""},
		{layout.Client{}, both, ""},
	} {
		s := parse(t, eventful)
		s.Client = c.client
		p, m := join(t, s), world.Message{Data: unhex(both), Delivery: world.Sequenced}
		if o := newWatcher(t, p.game).see(0, m.Delivery, m.Data); o.Delivery != world.Reliable || o.Replaceable {
			t.Errorf("frames may lose the event: %+v", o)
		}
		p.state(0, unhex("01 02 0b00 0111000000 0222000000 00"))
		if verdict, err := p.Decode(p.now, &m); verdict != games.Forward || err != nil || !bytes.Equal(m.Data, unhex(c.passed)) {
			t.Errorf("%+v: % x with the verdict %v: %v", c.client, m.Data, verdict, err)
		}
		if c.queued == "" {
			p.expect()
		} else {
			p.expect(unhex(c.queued))
		}
	}
}

func TestWhatCannotBeRegroupedGoesWholeAndIsReported(t *testing.T) {
	for name, why := range map[string]string{
		"index and f16": "only by its place", "a record that follows the header": "depends on", "kinds in a batch": "batches",
	} {
		s, m := parse(t, formats[name].layout), world.Message{Data: unhex(formats[name].data)}
		s.Client = layout.Client{Omission: true, Splitting: true}
		if got := layout.Entry.Advice(s, false).Unmet; !strings.Contains(got, why) || layout.Entry.Advice(s, true).Unmet != "" {
			t.Errorf("%s: the advice is %q", name, got)
		}
		p := join(t, s)
		if verdict, err := p.Decode(p.now, &m); err != nil || !bytes.Equal(m.Data, unhex(formats[name].data)) {
			t.Errorf("%s: %v", name, err)
		} else if verdict != games.Forward {
			p.expect(m.Data)
		}
	}
}
