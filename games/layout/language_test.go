package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"snaprelay/conf"
	"snaprelay/games/layout"
	"snaprelay/world"
)

// formats has a message for each part of the language, as it is spelled and as it is outlined.
var formats = map[string]struct{ layout, data, spelled, outlined string }{
	"index and f16": {`
snapshot: {channel: 0, header: {name: t, type: f32, role: seconds}, record: {name: at, type: f16, count: 2, role: position}}`,
		"0000c03f 003c 00c0 0038 0000", "snapshot t=1.5 {at=1,-2} {at=0.5,0}", "0-4 S0[1.5]; 4-8 P0[1 -2]; 8-12 P0[0.5 0]"},
	"bits, lowest first": {`
snapshot:
  channel: 0
  record: [{name: id, type: u4, role: id}, {name: at, type: i10, count: 2, role: position, scale: 1/2}]`,
		"f5 ff 01", "snapshot {id=5 at=-1,7}", "0-3 P0[-0.5 3.5]"},
	"bits, highest first": {`
byte_order: big
snapshot:
  channel: 0
  header: {name: tick, type: u64, role: tick}
  record: [{name: largest, type: u2}, {name: q, type: u10, count: 3, role: smallest_three, scale: 1/1024, offset: -0.5}]`,
		"0000000100000002 e0040000", "snapshot tick=4294967298 {largest=3 q=512,256,0}", "0-8 S0[2]; 8-12 Q0[0 -0.25 -0.5]"},
	"records that share bytes": {`
snapshot: {channel: 0, header: {name: n, type: u4, role: count}, record: [{name: at, type: u4, count: 2, role: position}, {name: b, type: u4}]}`,
		"13 32 54 76 98", "snapshot n=3 {at=1,2 b=3} {at=4,5 b=6} {at=7,8 b=9}", "0-2 P0[1 2]; 2-3 P0[4 5]; 3-5 P0[7 8]"},
	"align": {`
snapshot: {channel: 0, record: [{name: f, type: u1}, {name: g, type: u2, if: f.0}, {name: pad, type: align}, {name: s, type: string}]}`,
		"05 6100 00 00", `snapshot {f=1 g=2 s="a"} {f=0 s=""}`, "0-3; 3-5"},
	"lengths and a trailer": {`
snapshot:
  channel: 0
  header: {name: size, type: u16, role: length}
  record: [{name: size, type: u8, role: remaining}, {name: id, type: u8, role: id}, {name: v, type: i8, count: 2, role: velocity}]
  trailer: {name: ack, type: u8, role: smooth}`,
		"0d00 03 01 0203 05 02 0405 aabb 09", "snapshot size=13 {size=3 id=1 v=2,3} {size=5 id=2 v=4,5} ack=9", "0-2; 2-6 V0[2 3]; 6-12 V0[4 5]; 12-13 S0[9]"},
	"nested lists": {`
snapshot:
  channel: 0
  record:
    - {name: at, type: u8, count: 2, role: position}
    - {name: n, type: u8}
    - {name: wheels, count: n, fields: [{name: m, type: u8}, {name: tags, type: u8, count: m}, {name: w, type: i8, role: spin}]}
    - {name: timer, type: u8, role: smooth}`,
		"0102 02 01 07 ff 00 03 09", "snapshot {at=1,2 n=2 wheels={m=1 tags=7 w=-1} wheels={m=0 tags= w=3} timer=9}", "0-3 P0[1 2]; 3-6 W0[-1]; 6-8 W0[3]; 8-9 S0[9]"},
	"a list with a size in bytes": {`
snapshot:
  channel: 0
  record:
    - {name: bag, fields: [{name: size, type: u8, role: remaining}, {name: items, count: rest, fields: {name: n, type: varint}}]}
    - {name: d, type: i8, count: 2, role: direction, scale: 1/100}`,
		"03 8001 02 0064", "snapshot {bag={size=3 items={n=128} items={n=2}} d=0,100}", "0-6 D0[0 1]"},
	"variants": {`
snapshot:
  channel: 0
  record:
    - {name: kind, type: u8}
    - name: body
      variants:
        - {name: ship, if: kind == 1|0x10, fields: [{name: at, type: u8, count: 2, role: position}, {name: p, type: u8, role: pitch, turn: radians, offset: -1}]}
        - {name: at, if: kind != 0, type: u16, count: 2, role: position}`,
		"10 0102 03 02 0400 0500", "snapshot {kind=16 ship={at=1,2 p=3}} {kind=2 at=4,5}", "0-4 P0[1 2] A0[2]; 4-9 P0[4 5]"},
	"a record that follows the header": {`
snapshot:
  channel: 0
  header: {name: has, type: u8}
  record: [{name: id, type: u8, role: id}, {name: q, type: i8, count: 4, role: quaternion_wxyz, scale: 1/100, if: has.0}]`,
		"01 07 64000000", "snapshot has=1 {id=7 q=100,0,0,0}", "0-1; 1-6 Q3[1] Q0[0 0 0]"},
	"kinds in a batch": {batched,
		"07 01 01 05 0102 09 6100 02 01 06 030405 ee", `other sequence=7; snapshot type=1 n=1 {id=5 at=1,2}; other type=9 text="a"; ` +
			"snapshot type=2 n=1 {id=6 e=3,4,5}; not described from byte 15: ee", "1-3; 3-6 P0[1 2]; 9-11; 11-15 A0[3 4 5]"},
}

const batched = `
batch: {channel: 0, header: {name: sequence, type: u8}, others: {fields: [{name: type, type: u8, equals: 9}, {name: text, type: string}]}}
despawn: {channel: 0, fields: [{name: type, type: u8, equals: 3}, {name: id, type: u8, role: id}]}
snapshot:
  - channel: 0
    header: [{name: type, type: u8, equals: 1}, {name: n, type: u8, role: count}]
    record: [{name: id, type: u8, role: id}, {name: at, type: u8, count: 2, role: position}]
  - channel: 0
    header: [{name: type, type: u8, equals: 2}, {name: n, type: u8, role: count}]
    record: [{name: id, type: u8, role: id}, {name: e, type: u8, count: 3, role: euler, turn: radians}]`

func TestEachPartOfTheLanguageIsSpelledAndOutlined(t *testing.T) {
	for name, c := range formats {
		game, m := join(t, parse(t, c.layout)).game, world.Message{Data: unhex(c.data)}
		if got := game.Spell(m); got != c.spelled {
			t.Errorf("%s: spelled %s", name, got)
		}
		o, err := newWatcher(t, game).outline(m)
		var rows []string
		for _, row := range o.Rows {
			text := fmt.Sprintf("%d-%d", row.Start, row.End)
			for _, v := range row.Values {
				numbers := make([]float32, v.Count)
				for i := range numbers {
					numbers[i] = float32(v.Number(m.Data[row.Start:row.End], i))
				}
				text += fmt.Sprintf(" %c%d%v", "SPVAWQDB"[v.Meaning], v.Axis, numbers)
			}
			rows = append(rows, text)
		}
		if got := strings.Join(rows, "; "); err != nil || got != c.outlined || game.FitsFrames() {
			t.Errorf("%s: outlined %s, %v; fits version 1: %v", name, got, err, game.FitsFrames())
		}
	}
}

func TestADumpShowsWhereAMessageStopsFitting(t *testing.T) {
	for _, c := range []struct{ format, data, fitted, fault string }{
		{"nested lists", "0102 02 00 01 03 07", "{at=1,2 n=2 wheels={m=0 tags= w=1} wheels={m=3", "snapshot.record[0].wheels[1].tags at byte 6: the message ends"},
		{"variants", "02 0400 0500 00", "{kind=2 at=4,5} {kind=0", "snapshot.record[1].body at byte 6: no variant"},
		{"lengths and a trailer", "0300 09 00", "size=3", "snapshot.header.size at byte 0: is 3, but the message has 4 bytes"},
		{"lengths and a trailer", "0700 02 01 02 03 09", "size=7 {size=2 id=1", "snapshot.record[0].v at byte 4: the field runs past byte 5"},
		{"lengths and a trailer", "0700 04 01 02 03 09", "size=7 {size=4", "snapshot.record[0].size at byte 2: is 4, which does not end"},
		{"kinds in a batch", "07 02 01 06 03", "type=2 n=1 {id=6", "snapshot[1].record[0].e at byte 4"},
	} {
		got := join(t, parse(t, formats[c.format].layout)).game.Spell(world.Message{Data: unhex(c.data)})
		if want := c.fitted + fmt.Sprintf("; %x does not fit: ", unhex(c.data)) + c.fault; !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestListsCannotMultiplyTheWork(t *testing.T) {
	list := []layout.Field{{Name: "bit", Type: "u1", If: []string{"n.0"}}}
	for range 6 {
		list = []layout.Field{{Name: "list", Count: "65536", Fields: list}}
	}
	game := join(t, layout.Settings{Snapshot: layout.Snapshot{Record: append([]layout.Field{{Name: "n", Type: "u8"}}, list...)}}).game
	if _, err := game.Check(world.Message{Data: make([]byte, 1<<15)}); err == nil || !strings.Contains(err.Error(), "at most 65536 items") {
		t.Error(err)
	}
}

func TestARecordWithTooManyFieldsDoesNotFit(t *testing.T) {
	game := join(t, parse(t, `
snapshot: {channel: 0, record: {name: list, count: rest, fields: [{name: a, type: u4, role: smooth}, {name: b, type: u4}]}}`)).game
	for size, fits := range map[int]bool{1 << 14: true, 1<<14 + 1: false, 20_000: false} {
		if o, err := newWatcher(t, game).outline(world.Message{Data: make([]byte, size)}); (err == nil) != fits || fits && len(o.Rows) != size {
			t.Errorf("%d items: %d rows, %v", size, len(o.Rows), err)
		}
	}
}

func TestMistakesWithinGroupsAndKindsHaveTheirLines(t *testing.T) {
	_, err := conf.Parse("f", []byte(`upstream: {address: 127.0.0.1:1}
listen: {address: 127.0.0.1:2}
game:
 name: layout
 layout:
  snapshot:
  - channel: 0
    record: {name: e, type: u8, role: event, mask: 0x100}
    trailer: {name: s, type: string}
  - channel: 0
    record:
    - {name: at, type: u8, count: 2, role: position}
    - name: g
      fields:
      - {name: x, type: u8, role: x}
      - {name: k, type: u3, if: at == 1}
      - {name: j, type: u3, if: k == 8}
      - {name: untyped}
    - {name: h, type: u8, fields: {name: i, type: u8}}
  batch:
    channel: 0
    others: {fields: {name: a, type: u8}}
`))
	want := `f:8: game.layout.snapshot.record.mask: needs the role event
f:9: game.layout.snapshot.trailer: needs a field with the role count
f:15: game.layout.snapshot.record.fields.role: "at" already has the role position
f:16: game.layout.snapshot.record.fields.if: "at" is not a single integer
f:17: game.layout.snapshot.record.fields.if: "8" is not one of
f:18: game.layout.snapshot.record.fields.type: is missing
f:19: game.layout.snapshot.record.fields: goes only with name, if and count
f:22: game.layout.batch.others.fields: needs a field with equals`
	got := strings.Split(strings.NewReplacer("[0]", "", "[1]", "", "[2]", "", "[3]", "").Replace(fmt.Sprint(err)), "\n")
	for i, line := range strings.Split(want, "\n") {
		if len(got) != 8 || !strings.HasPrefix(got[i], line) {
			t.Fatalf("got\n%v\nwant %s", err, line)
		}
	}
}
