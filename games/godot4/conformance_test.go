package godot4_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"snaprelay/internal/lab/gametest"
	"snaprelay/world"
)

func TestConformance(t *testing.T) {
	const simplify, spawn, despawn, sync, vector3, nodes, recordBytes = 1, 4, 5, 6, 9, 100_000, 24
	le := binary.LittleEndian
	words := func(data []byte, values ...int) []byte {
		for _, v := range values {
			data = le.AppendUint32(data, uint32(v))
		}
		return data
	}
	gametest.Run(t, gametest.Subject{
		Game: "godot4", Settings: []byte(`{"poses": [{"scene": 0, "position": 0}, {"path": "Level/*", "position": 0}]}`), Repeats: true,
		Opening: []world.Message{{Data: append(words(append([]byte{simplify}, make([]byte, 33)...), 2), "Level/Door/Sync\x00"...)}},
		Fragile: 1<<31 | 2, Free: world.Message{Data: []byte{0x80, 1, 2}},
		Spawn: func(id int) world.Message {
			name := fmt.Sprint("Crate", id, "\x00")
			return world.Message{Data: append(words([]byte{spawn, 0}, 1, nodes+id, 1, len(name), id), name...)}
		},
		Despawn: func(id int) world.Message { return world.Message{Data: words([]byte{despawn}, nodes+id)} },
		State: func(round int, rows []gametest.Row) []world.Message {
			data := le.AppendUint16([]byte{sync}, uint16(round))
			for _, row := range rows {
				data = words(data, row.ID, recordBytes-8, vector3, int(math.Float32bits(row.X)), 0, 0)
			}
			return []world.Message{{Data: data, Channel: 1, Delivery: world.Unsequenced}}
		},
		Read: func(m world.Message) (rows []gametest.Row) {
			for at := 3; m.Data[0] == sync && at < len(m.Data); at += recordBytes {
				rows = append(rows, gametest.Row{ID: int(le.Uint32(m.Data[at:])), X: math.Float32frombits(le.Uint32(m.Data[at+12:]))})
			}
			return rows
		},
	})
}
