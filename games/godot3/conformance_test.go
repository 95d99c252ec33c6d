package godot3_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/internal/lab/gametest"
	"snaprelay/world"
)

func TestConformance(t *testing.T) {
	call := func(path, name string, argument []byte) []byte {
		m := wire.Message{Source: wire.Server, Path: []byte(path), Name: []byte(name), Count: 1, Rest: argument}
		return m.Append(nil)
	}
	announce := func(name string) func(int) world.Message {
		return func(id int) world.Message {
			return world.Message{Data: call("World", name, wire.AppendInt(nil, int64(id))), Channel: 1}
		}
	}
	gametest.Run(t, gametest.Subject{
		Game: "godot3", Level: true, Repeats: true,
		Settings: []byte(`{"state": [{"node": "World/<id>", "call": "move(position)"}],
			"spawn": [{"node": "World", "call": "spawn(id)"}], "despawn": [{"node": "World", "call": "despawn(id)"}]}`),
		Spawn: announce("spawn"), Despawn: announce("despawn"),
		State: func(_ int, rows []gametest.Row) (messages []world.Message) {
			for _, row := range rows {
				data := call(fmt.Sprint("World/", row.ID), "move", wire.AppendFloats(nil, wire.Vector3, row.X, 0, 0))
				messages = append(messages, world.Message{Data: data, Channel: 2, Delivery: world.Unsequenced})
			}
			return messages
		},
		Read: func(m world.Message) []gametest.Row {
			head, err := wire.ParseHead(m.Data)
			if err != nil {
				t.Fatal(err)
			}
			id, err := strconv.Atoi(strings.TrimPrefix(string(head.Path), "World/"))
			if err != nil {
				return nil
			}
			return []gametest.Row{{ID: id, X: math.Float32frombits(binary.LittleEndian.Uint32(head.Rest[4:]))}}
		},
	})
}
