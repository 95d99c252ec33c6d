package layout_test

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"snaprelay/internal/lab/gametest"
	"snaprelay/world"
)

func TestConformance(t *testing.T) {
	const headerBytes, recordBytes = 12, 36
	s := example(t, "cgame")
	s.TickRate, s.Snapshot.ForgetAfter = int(time.Second/gametest.Period), 2*time.Second
	settings, err := json.Marshal(s)
	must(t, err)
	gametest.Run(t, gametest.Subject{
		Game: "layout", Settings: settings, Level: true, Repeats: true, Ticks: true,
		Spawn:   func(id int) world.Message { return world.Message{Data: spawn(uint32(id), 0)} },
		Despawn: func(id int) world.Message { return world.Message{Data: despawn(uint32(id))} },
		State: func(round int, rows []gametest.Row) []world.Message {
			data := snapshot(uint32(round), make([]uint32, len(rows))...)
			for i, row := range rows {
				le.PutUint32(data[headerBytes+i*recordBytes:], uint32(row.ID))
				le.PutUint32(data[headerBytes+i*recordBytes+4:], math.Float32bits(row.X))
			}
			return []world.Message{{Data: data, Channel: 1, Delivery: world.Unsequenced}}
		},
		Read: func(m world.Message) (rows []gametest.Row) {
			for at := headerBytes; m.Channel == 1 && at < len(m.Data); at += recordBytes {
				rows = append(rows, gametest.Row{ID: int(le.Uint32(m.Data[at:])), X: math.Float32frombits(le.Uint32(m.Data[at+4:]))})
			}
			return rows
		},
	})
}
