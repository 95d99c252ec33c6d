package conf

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const layoutPorts = "upstream: {address: 127.0.0.1:1}\nlisten: {address: 127.0.0.1:2}\n"

// loadLayoutFile loads a config that names a file with this layout.
func loadLayoutFile(t *testing.T, text string) (*Config, string, error) {
	path := filepath.Join(t.TempDir(), "game.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Parse(filepath.Join(filepath.Dir(path), "relay.yaml"), []byte(layoutPorts+"game: {name: layout, layout: game.yaml}"))
	return c, path, err
}

func TestEveryMistakeInALayoutIsReportedOnceWithItsLine(t *testing.T) {
	_, path, err := loadLayoutFile(t, `client: {splitting: true}
up: w
snapshot:
  channel: 0
  header:
    - {name: tick, type: u32, role: tick}
    - {name: type, type: u8, equals: 256}
  record:
    - {name: id, type: u65, role: id}
    - {name: flags, type: u8, role: tick}
    - {name: at, type: f32, count: 4, role: position}
    - {name: turn, type: u16, role: yaw, if: flag.1}
    - {name: at, type: u8, if: flags.8, scale: 2}
    - {name: q, type: i16, count: 4, role: quaternion, scale: 1/0}
    - {name: text, type: bytes}
    - {name: more, type: u8, count: turn, wide: {type: u16}}
spawn:
  channel: 0
  fields:
    - {name: owner, type: u8, role: owner}
`)
	want := `:1: client.splitting: needs omission too: each part of a split snapshot leaves objects out
:1: tick_rate: a header with a tick needs the number of ticks in a second, from 1 to 1000
:2: up: must be x, y, z, -x, -y or -z
:7: snapshot.header[1].equals: 256 does not fit u8
:9: snapshot.record[0].type: "u65" is unknown; expected u1 to u64, i2 to i64, f16, f32, f64, varint, zigzag, bytes, string or align
:10: snapshot.record[1].role: the roles in this list are id, length, remaining, smooth, event, position, x, y, z, quaternion, quaternion_wxyz, smallest_three, direction, euler, yaw, pitch, roll, velocity, vx, vy, vz, spin
:11: snapshot.record[2].role: position needs numbers with a count of 2 or 3
:12: snapshot.record[3].if: no earlier field of this list is called "flag"
:12: snapshot.record[3].turn: a yaw needs the value of a full turn, such as 360, 65536 or radians
:13: snapshot.record[4].if: "flags" has no bit 8; bits count from 0
:13: snapshot.record[4].name: an earlier field is also called "at"
:13: snapshot.record[4].scale: applies only to motion and to seconds
:14: snapshot.record[5].scale: "1/0" is not a number or a fraction such as 1/16
:14: snapshot.record[5].role: "turn" already has the role yaw
:15: snapshot.record[6].count: is missing; give the number of bytes, or the earlier field that holds it
:16: snapshot.record[7].wide.if: is missing; say which bit widens the field, such as flags.0
:16: snapshot.record[7].count: nothing can depend on "turn", which the relay rewrites
:19: spawn.fields: needs a field with equals, by which the message is recognised
:19: spawn.fields: needs a field with the role id
:20: spawn.fields[0].role: an owner needs a welcome with the role player to be compared with`
	if err == nil || strings.ReplaceAll(err.Error(), path, "") != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestALayoutThatCannotServeTheConfigIsRefused(t *testing.T) {
	const thinned = "game:\n name: layout\n layout: {client: {omission: true}, snapshot: {channel: 0, forget_after: 1s, record: {name: id, type: u8, role: id}}}"
	for config, want := range map[string]string{
		layoutPorts + "game: layout":                                        "relay.yaml:3: game.layout: is missing",
		layoutPorts + "game: {name: layout, layout: absent.yaml}":           "relay.yaml:3: game.layout: cannot read the layout",
		layoutPorts + strings.Replace(thinned, "forget_after: 1s, ", "", 1): "relay.yaml:5: game.layout.client.omission: needs despawn or snapshot.forget_after",
	} {
		if _, err := Parse("relay.yaml", []byte(config)); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPrintedLayoutsReadBackTheSame(t *testing.T) {
	named, _, err := loadLayoutFile(t, "snapshot: {channel: 3, record: [{name: id, type: u8, role: id}, {name: at, type: f32, count: 2, role: position, scale: 1/32767000}, {name: a, type: f32, role: yaw, turn: radians}]}")
	if err != nil {
		t.Fatal(err)
	}
	batched, _, err := loadLayoutFile(t, `batch: {channel: 1, others: {fields: {name: t, type: u3, equals: 1}}}
snapshot:
  - {channel: 1, reliable: true, record: {name: e, type: u8, role: event, mask: 0x80}, trailer: {name: end, type: u8}}
  - {channel: 2, record: [{name: k, type: u8}, {name: v, variants: {name: a, type: f16, if: k == 1|2}}]}`)
	if err != nil {
		t.Fatal(err)
	}
	configs := []*Config{named, batched}
	for _, path := range []string{"layout-cube2.yaml", "layout-cgame.yaml", "layout-supertuxkart.yaml"} {
		c, err := Load(path, Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		configs = append(configs, c)
	}
	for _, c := range configs {
		printed, err := c.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if back, err := Parse("printed.yaml", printed); err != nil || !reflect.DeepEqual(back.Game, c.Game) {
			t.Errorf("%v in\n%s", err, printed)
		}
		if _, _, err := c.Game.Build(); err != nil {
			t.Error(err)
		}
	}
}
