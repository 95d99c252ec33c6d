package layout_test

import (
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/tessera"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

const tesseraFull = `
tick_rate: 60
client: {omission: true, splitting: true}
snapshot:
  channel: 0
  forget_after: 1h
  header:
    - {name: type, type: u8}
    - {name: tick, type: u32, role: tick}
    - {name: ack, type: u32}
    - {name: interval, type: u8}
    - {name: depth, type: i8}
    - {name: count, type: u16, role: count}
  record:
    - {name: id, type: varint, role: id}
    - {name: flags, type: u8}
    - {name: position, type: f32, count: 3, role: position}
    - {name: rotation, type: f32, count: 4, role: quaternion}
    - {name: velocity, type: f32, count: 3}
    - {name: spin, type: f32, count: 3}
    - {name: prediction, type: f32, count: 8}
`

// BenchmarkAgainstTessera gives both decoders the same Full records, turn and turn about. The aim is a ratio of at most 3.
func BenchmarkAgainstTessera(b *testing.B) {
	const objects = 1000
	for name, stride := range map[string]float32{"moving": 1, "resting": 0} {
		b.Run(name, func(b *testing.B) {
			var snapshots [2][]byte
			for i := range snapshots {
				snapshots[i] = wire.AppendHeader(nil, wire.TypeSnapshot, wire.Header{Interval: 1}, objects)
				for id := range uint32(objects) {
					body := wire.Body{Pose: world.Pose{Position: world.Vec3{float32(id), stride * float32(i), 1}, Rotation: world.Identity}}
					snapshots[i] = wire.AppendRecord(snapshots[i], wire.Record{ID: id + 1, Encoded: wire.AppendBody(nil, wire.Full, &body, false)})
				}
			}
			table := world.NewTable(objects, func(world.Traits) world.Treatment { return world.DefaultTreatment() })
			byHand := tessera.Game{NewCoder: func() tessera.Coder { return nil }}.Join(table, world.Deviation{})
			sessions := [2]games.Session{join(b, parse(b, tesseraFull)).Session, byHand}
			var spent [2]time.Duration
			for tick := uint32(1); b.Loop(); tick++ {
				m := world.Message{Data: snapshots[tick%2]}
				le.PutUint32(m.Data[1:], tick)
				for i, session := range sessions {
					start := time.Now()
					if verdict, err := session.Decode(start, &m); verdict != games.WholeRound {
						b.Fatal(verdict, err)
					}
					spent[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent[0])/float64(b.N*objects), "layout-ns/record")
			b.ReportMetric(float64(spent[1])/float64(b.N*objects), "tessera-ns/record")
			b.ReportMetric(float64(spent[0])/float64(spent[1]), "ratio")
		})
	}
}
