package calls

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/world"
)

const self = 77 // the player's peer id

func boxes() Settings {
	return Settings{
		State: []Rule{
			{Node: "World", Call: "rows(stamp, [[id, transform], ...])", Split: true},
			{Node: "World", Call: "table(stamp, {id: transform, ...})", Split: true},
			{Node: "World", Call: "whole(stamp, [[id, transform], ...])"},
			{Node: "World/<id>", Call: "one(stamp, transform)"},
			{Node: "World/<id>", Set: "state = [stamp, transform]"},
			{Node: "Players/P<peer>", Call: `move({"at": position, 2: rotation}, velocity, spin)`},
		},
		Spawn:   []Rule{{Node: "World", Call: "welcome(own, [id, ...])"}, {Node: "World", Call: "spawn(id)"}},
		Despawn: []Rule{{Node: "World", Call: "despawn(id)"}},
	}
}

type (
	array      []any
	dictionary []any // keys and values in turn
	// at is a Transform with no rotation, at that x.
	at float32
)

func encode(values ...any) (data []byte) {
	for _, v := range values {
		switch v := v.(type) {
		case int:
			data = variant.AppendInt(data, int64(v))
		case float64:
			data = variant.AppendReal(data, v)
		case string:
			data = variant.AppendString(data, v)
		case world.Vec3:
			data = variant.Godot3.AppendFloats(data, variant.Vector3, v[:]...)
		case at:
			data = variant.Godot3.AppendFloats(data, variant.Transform, 1, 0, 0, 0, 1, 0, 0, 0, 1, float32(v), 0, 0)
		case array:
			data = append(variant.Godot3.AppendContainer(data, variant.Array, len(v)), encode(v...)...)
		case dictionary:
			data = append(variant.Godot3.AppendContainer(data, variant.Dictionary, len(v)/2), encode(v...)...)
		default:
			data = append(data, v.([]byte)...)
		}
	}
	return data
}

// call is the server's broadcast, in the long form.
func call(path, name string, args ...any) rpc.Message {
	return rpc.Message{Source: rpc.Server, Path: []byte(path), Name: []byte(name), Count: len(args), Rest: encode(args...)}
}

func set(path, name string, value any) rpc.Message {
	m := call(path, name, value)
	m.Command = rpc.Set
	return m
}

func from(source uint32, m rpc.Message) rpc.Message {
	m.Source, m.Target = source, self
	return m
}

func move(peer, x int) rpc.Message {
	return call(fmt.Sprint("Players/P", peer), "move", dictionary{"at", world.Vec3{float32(x)}, 2, 0.5}, world.Vec3{1, 2, 3}, 2)
}

// player is a session, with the part of the pipeline that numbers reliable messages.
type player struct {
	alone
	t        testing.TB
	now      time.Time
	reliable uint64
}

func join(t testing.TB, s Settings) *player {
	t.Helper()
	g, err := Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	table := world.NewTable(1<<16, func(world.Traits) world.Treatment { return world.DefaultTreatment() })
	return &player{alone: g.JoinAlone(table).(alone), t: t, now: time.Unix(1, 0)}
}

// joined returns a player whose client has some objects.
func joined(t testing.TB, ids ...any) *player {
	p := join(t, boxes())
	p.event(call("World", "welcome", -1, array(ids)))
	p.deliver()
	return p
}

func (p *player) decode(m world.Message) (games.Verdict, error) {
	p.t.Helper()
	before, number := bytes.Clone(m.Data), p.reliable
	if m.Delivery == world.Reliable {
		number++
	}
	p.table.Decoding(number)
	verdict, err := p.Decode(p.now, &m)
	if verdict == games.Forward {
		p.reliable = number
	} else if number != p.reliable {
		p.table.Absorb()
	}
	if !bytes.Equal(m.Data, before) || err != nil && verdict != games.Forward {
		p.t.Fatalf("% x became % x, with the verdict %v: %v", before, m.Data, verdict, err)
	}
	return verdict, err
}

func unreliable(m rpc.Message) world.Message {
	return world.Message{Data: m.Append(nil), Channel: 2, Delivery: world.Unsequenced}
}

// state decodes a message that must be taken as state.
func (p *player) state(m rpc.Message) {
	p.t.Helper()
	if verdict, err := p.decode(unreliable(m)); verdict == games.Forward {
		p.t.Fatalf("%s was forwarded: %v", m.Name, err)
	}
}

// event decodes a reliable message that must be passed on.
func (p *player) event(m rpc.Message) {
	p.t.Helper()
	if verdict, err := p.decode(world.Message{Data: m.Append(nil), Channel: 1}); verdict != games.Forward || err != nil {
		p.t.Fatalf("%s has the verdict %v: %v", m.Name, verdict, err)
	}
}

func (p *player) deliver() { p.table.Delivered(p.reliable) }

func (p *player) pass(d time.Duration) {
	p.now = p.now.Add(d)
	p.Age(p.now)
}

// send returns the native messages for all that may be sent, in packets of some size.
func (p *player) send(packet int) (messages []world.Message) {
	room := world.Room{Bytes: packet, Whole: true}
	seal := func() {
		for _, m := range p.Seal(nil) {
			m.Data = bytes.Clone(m.Data)
			messages = append(messages, m)
		}
		p.Open(room)
	}
	p.Open(room)
	for o := range p.table.All() {
		for p.table.Sendable(o) && p.Add(world.Update{Object: o}) != world.Added {
			seal()
		}
	}
	seal()
	return messages
}

// expect checks that just these messages may be sent.
func (p *player) expect(want ...rpc.Message) {
	p.t.Helper()
	got := p.send(1 << 20)
	if !slices.EqualFunc(got, want, func(g world.Message, w rpc.Message) bool { return bytes.Equal(g.Data, w.Append(nil)) }) {
		p.t.Fatalf("sent %v, want %d messages: %+v", got, len(want), want)
	}
}

// rebuild returns what the player's end of frames makes of the objects, from their motion where they have any.
func (p *player) rebuild() []world.Message {
	var objects []world.Sighting
	for o := range p.table.All() {
		if state := o.State; p.table.Sendable(o) {
			if state.Has&world.HasPose != 0 {
				state.Record = nil
			}
			objects = append(objects, world.Sighting{Key: o.Key, State: state})
		}
	}
	return p.book.Rebuilder().Rebuild(nil, p.table.Newest(), objects)
}

func arguments(t testing.TB, m world.Message) (args []variant.Variant) {
	t.Helper()
	parsed, err := rpc.Parse(variant.Godot3, m.Data)
	if err != nil {
		t.Fatalf("% x: %v", m.Data, err)
	}
	return values(parsed.Args)
}

func values(l variant.List) (all []variant.Variant) {
	for _, v := range l.All() {
		all = append(all, v)
	}
	return all
}

func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %q", err, words)
	}
}
