package layout_test

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/layout"
	"snaprelay/world"
)

// mixed has what the two examples lack: the other byte order, two dimensions, varints and rows of varying length.
const mixed = `
byte_order: big
up: -z
tick_rate: 20
client: {omission: true, splitting: true}
snapshot:
  channel: 0
  header:
    - {name: tick, type: u8, role: tick}
    - {name: type, type: u16, equals: 0x0102}
    - {name: count, type: varint, role: count}
  record:
    - {name: id, type: i64, role: id}
    - {name: flags, type: u8}
    - {name: at, type: zigzag, count: 2, role: position, scale: 1/100, offset: -5, if: not flags.7}
    - {name: angle, type: i16, role: yaw, turn: 65536, if: flags.0}
    - {name: length, type: u8}
    - {name: blob, type: bytes, count: length}
    - {name: label, type: string, if: flags.1}
welcome: {channel: 0, fields: [{name: type, type: u24, equals: 1}, {name: avatar, type: i8, role: id}]}
despawn: {channel: 0, fields: [{name: type, type: u24, equals: 2}, {name: id, type: i8, role: id}]}
`

const tiny = `
client: {omission: true, splitting: true}
snapshot:
  channel: 0
  forget_after: 1s
  header: [{name: count, type: u8, role: count}]
  record: [{name: id, type: u16, role: id}]
`

const precise = `
snapshot:
  channel: 0
  forget_after: 1s
  record:
    - {name: id, type: u8, role: id}
    - {name: turn, type: i16, count: 4, role: quaternion_wxyz, scale: 1/32767}
    - {name: at, type: f64, count: 3, role: position}
client: {omission: true}
`

func example(t testing.TB, name string) layout.Settings {
	t.Helper()
	c, err := conf.Load("../../conf/layout-"+name+".yaml", conf.Overrides{})
	must(t, err)
	return c.Game.Settings.(layout.Settings)
}

func parse(t testing.TB, text string) layout.Settings {
	t.Helper()
	c, err := conf.Parse("test.yaml", []byte("upstream: {address: 127.0.0.1:1}\nlisten: {address: 127.0.0.1:2}\ngame:\n name: layout\n layout:"+
		strings.ReplaceAll(text, "\n", "\n  ")))
	must(t, err)
	return c.Game.Settings.(layout.Settings)
}

func whole(s layout.Settings) layout.Settings {
	s.Client = layout.Client{}
	return s
}

// player is a session, with the part of the pipeline that numbers reliable messages.
type player struct {
	games.Session
	t        testing.TB
	game     *layout.Game
	table    *world.Table
	now      time.Time
	reliable uint64
}

func join(t testing.TB, s layout.Settings) *player {
	t.Helper()
	game, err := layout.New(s)
	must(t, err)
	table := world.NewTable(1<<16, func(world.Traits) world.Treatment { return world.DefaultTreatment() })
	return &player{Session: game.Join(table, world.Deviation{Position: 0.001, Rotation: 0.01}), t: t, game: game, table: table, now: time.Unix(0, 0)}
}

// state decodes a message that must be taken as state.
func (p *player) state(channel uint8, data []byte) {
	p.t.Helper()
	if verdict, err := p.Decode(p.now, &world.Message{Data: data, Channel: channel, Delivery: world.Sequenced}); verdict == games.Forward {
		p.t.Fatalf("% x was forwarded: %v", data, err)
	}
}

// notice decodes a reliable message on channel 0 that must be passed on as it is.
func (p *player) notice(data []byte) {
	p.t.Helper()
	p.reliable++
	p.table.Decoding(p.reliable)
	m := world.Message{Data: []byte(string(data))}
	if verdict, err := p.Decode(p.now, &m); verdict != games.Forward || err != nil || string(m.Data) != string(data) {
		p.t.Fatalf("% x became % x, with the verdict %v: %v", data, m.Data, verdict, err)
	}
}

func (p *player) deliver() { p.table.Delivered(p.reliable) }

// everything returns the native messages for all that may be sent.
func (p *player) everything() []world.Message {
	p.Open(world.Room{Bytes: 1 << 30, Whole: true})
	for o := range p.table.All() {
		if p.table.Sendable(o) {
			p.Add(world.Update{Object: o})
		}
	}
	return p.Seal(nil)
}

// rebuild returns the message that the player's end of frames makes of an object's opaque bytes and a pose.
func (p *player) rebuild(o *world.Object, pose world.Pose) []byte {
	p.t.Helper()
	state := o.State
	state.Record, state.Pose = nil, pose
	messages := p.game.Rebuilder().Rebuild(nil, state.Stamp, []world.Sighting{{Key: o.Key, State: state}})
	if len(messages) != 1 {
		p.t.Fatalf("rebuilt %d messages from % x", len(messages), state.Opaque)
	}
	return messages[0].Data
}

func unhex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
