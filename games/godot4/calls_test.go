package godot4_test

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/godot4"
	"snaprelay/games/internal/godot/rpc"
	"snaprelay/games/internal/godot/variant"
	"snaprelay/games/outline"
	"snaprelay/internal/lab/gametest"
	"snaprelay/world"
)

func callOn(path string, method uint16, count int, args []byte) []byte {
	m := rpc.Message{Dialect: variant.Godot4, Path: []byte(path), Method: method, Count: count, Rest: args}
	return m.Append(nil)
}

// callSubject is a game that creates and removes objects with calls #1 and #2, and sends state with #0.
func callSubject(state string) gametest.Subject {
	announce := func(method uint16) func(int) world.Message {
		return func(id int) world.Message {
			return world.Message{Data: callOn("World", method, 1, variant.AppendCompactInt(nil, int64(id)))}
		}
	}
	return gametest.Subject{
		Game: "godot4", Level: true, Repeats: true, Spawn: announce(1), Despawn: announce(2),
		Settings: fmt.Appendf(nil, `{"state": [%s], "spawn": [{"node": "World", "call": "#1(id)"}], "despawn": [{"node": "World", "call": "2(id)"}]}`, state),
	}
}

func stateCall(t *testing.T, m world.Message) (rpc.Message, bool) {
	call, err := rpc.Parse(variant.Godot4, m.Data)
	if err != nil {
		t.Fatal(err)
	}
	return call, call.Command == rpc.Call && call.Method == 0
}

func TestConformanceOfACallPerNode(t *testing.T) {
	s := callSubject(`{"node": "World/<id>", "call": "#0(position)"}`)
	s.State = func(_ int, rows []gametest.Row) (messages []world.Message) {
		for _, row := range rows {
			data := callOn(fmt.Sprint("World/", row.ID), 0, 1, variant.Godot4.AppendFloats(nil, variant.Vector2, row.X, 0))
			messages = append(messages, world.Message{Data: data, Channel: 1, Delivery: world.Unsequenced})
		}
		return messages
	}
	s.Read = func(m world.Message) []gametest.Row {
		call, isState := stateCall(t, m)
		if !isState {
			return nil
		}
		id, _ := strconv.Atoi(string(call.Path[len("World/"):]))
		position, _ := call.Args.Next()
		return []gametest.Row{{ID: id, X: position.Float(0)}}
	}
	gametest.Run(t, s)
}

func TestConformanceOfADictionary(t *testing.T) {
	s := callSubject(`{"node": "World", "call": "#0(stamp, {id: position, ...})", "split": true}`)
	s.State = func(round int, rows []gametest.Row) []world.Message {
		args := variant.Godot4.AppendContainer(variant.AppendCompactInt(nil, int64(round)), variant.Dictionary, len(rows))
		for _, row := range rows {
			args = variant.Godot4.AppendFloats(variant.AppendInt(args, int64(row.ID)), variant.Vector3, row.X, 0, 0)
		}
		return []world.Message{{Data: callOn("World", 0, 2, args), Channel: 1, Delivery: world.Unsequenced}}
	}
	s.Read = func(m world.Message) (rows []gametest.Row) {
		call, isState := stateCall(t, m)
		if !isState {
			return nil
		}
		call.Args.Next()
		table, _ := call.Args.Next()
		for entries := table.Items(); len(entries.Bytes()) > 0; {
			id, _ := entries.Next()
			position, _ := entries.Next()
			rows = append(rows, gametest.Row{ID: int(id.Int()), X: position.Float(0)})
		}
		return rows
	}
	gametest.Run(t, s)
}

func TestCallsFollowASpawnersNodes(t *testing.T) {
	const spawn, despawn = 4, 5
	g, err := godot4.New(godot4.Settings{OwnNode: "P{id}", State: []godot4.Rule{{Node: "World/*", Call: "#0(position)"}}})
	if err != nil || g.(outline.Game).FitsFrames() {
		t.Fatal("the rules are refused, or fit version 1 of frames:", err)
	}
	table := world.NewTable(10, func(world.Traits) world.Treatment { return world.DefaultTreatment() })
	session, outliner := g.Join(table, world.Deviation{}), g.(outline.Game).NewOutliner()
	session.(games.Greeter).Greet(7)
	outliner.(games.Greeter).Greet(7)
	play := func(data []byte) (got outline.Outline) {
		m := world.Message{Data: data, Channel: 1, Delivery: world.Unsequenced}
		err := outliner.Outline(time.Unix(1, 0), m, &got)
		if _, nativeErr := session.Decode(time.Unix(1, 0), &m); err != nil || nativeErr != nil {
			t.Fatal(err, nativeErr)
		}
		return got
	}
	named, _ := binary.Append([]byte{spawn, 0}, binary.LittleEndian, []uint32{1, 44, 0, 3})
	play(append(named, "P7\x00"...))
	got := play(callOn("World/P7", 0, 1, variant.Godot4.AppendFloats(nil, variant.Vector2, 1, 2)))
	if len(got.Rows) != 1 || !got.Rows[0].Own || table.Anchor == nil || table.Anchor.Role != world.Owned {
		t.Fatalf("the outline is %+v, and the anchor %+v", got, table.Anchor)
	}
	if got := play([]byte{despawn, 44, 0, 0, 0}); !got.Removes || table.Len() > 0 {
		t.Errorf("after the despawn, the outline is %+v, and %d objects are left", got, table.Len())
	}
}
