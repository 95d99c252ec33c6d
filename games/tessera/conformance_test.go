package tessera_test

import (
	"testing"

	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/gametest"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

func TestConformance(t *testing.T) {
	coder := new(rangecoder.Coder)
	gametest.Run(t, gametest.Subject{
		Game: "tessera", Settings: []byte(`{}`), Ticks: true,
		Opening: []world.Message{{Data: wire.Welcome{Client: 1, Context: "yard"}.Append(nil)}},
		Spawn: func(id int) world.Message {
			return world.Message{Data: wire.Spawn{ID: me + uint32(id), Owner: 2, Prefab: "Crate", Pose: at(0).Pose}.Append(nil)}
		},
		Despawn: func(id int) world.Message { return world.Message{Data: wire.Despawn{ID: me + uint32(id)}.Append(nil)} },
		State: func(round int, rows []gametest.Row) []world.Message {
			data := wire.AppendHeader(nil, wire.TypeSnapshot, wire.Header{Tick: uint32(3 * round), Interval: 3, Depth: -1}, len(rows))
			for _, row := range rows {
				data = wire.AppendRecord(data, record(me+uint32(row.ID), wire.Full, row.X))
			}
			return []world.Message{{Data: data, Channel: 1, Delivery: world.Unsequenced}}
		},
		Read: func(m world.Message) (rows []gametest.Row) {
			if m.Data[0] == wire.TypeCompressed {
				m.Data, _ = wire.Expand(nil, coder, m.Data)
			}
			if m.Data[0] != wire.TypePart {
				return nil
			}
			_, records := parse(t, m)
			for _, r := range records {
				rows = append(rows, gametest.Row{ID: int(r.ID - me), X: r.Body().Position[0]})
			}
			return rows
		},
	})
}
