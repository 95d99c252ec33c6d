package pipeline_test

import (
	"encoding/binary"
	"fmt"
	"math"

	"snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

var little = binary.LittleEndian

// dialect is a game with objects 1 and up, of which the first is the player's own.
type dialect struct {
	config string
	step   uint32 // ticks in a round of 50 ms
	greet  func(objects int) []world.Message
	round  func(tick uint32, xs []float32) world.Message
	read   func(m world.Message, see func(tick, id uint32, x float32))
}

func floatAt(data []byte) float32 { return math.Float32frombits(little.Uint32(data)) }

func layoutDialect(client string) dialect {
	return dialect{
		config: `game:
  name: layout
  layout:
    tick_rate: 20
    client: {` + client + `}
    welcome: {channel: 0, fields: [{name: type, type: u8, equals: 9}, {name: id, type: u8, role: id}]}
    snapshot:
      channel: 1
      forget_after: 1s
      header: [{name: tick, type: u32, role: tick}]
      record: [{name: id, type: u32, role: id}, {name: at, type: f32, count: 3, role: position}]
`,
		step:  1,
		greet: func(int) []world.Message { return []world.Message{{Data: []byte{9, 1}}} },
		round: func(tick uint32, xs []float32) world.Message {
			data := little.AppendUint32(nil, tick)
			for i, x := range xs {
				data, _ = binary.Append(little.AppendUint32(data, uint32(i+1)), little, world.Vec3{x})
			}
			return world.Message{Data: data, Channel: 1, Delivery: world.Sequenced}
		},
		read: func(m world.Message, see func(tick, id uint32, x float32)) {
			for at := 4; at < len(m.Data); at += 16 {
				see(little.Uint32(m.Data), little.Uint32(m.Data[at:]), floatAt(m.Data[at+4:]))
			}
		},
	}
}

func tesseraDialect() dialect {
	return dialect{
		config: "game: {name: tessera, compressed_frames: false}\n",
		step:   3,
		greet: func(objects int) []world.Message {
			messages := []world.Message{{Data: tesserawire.Welcome{Client: 1, Context: "yard"}.Append(nil)}}
			for i := range uint32(objects) {
				spawn := tesserawire.Spawn{ID: 1<<30 + i + 1, Owner: int32(1 - min(i, 1)), Prefab: "box", Pose: world.Pose{Rotation: world.Identity}}
				messages = append(messages, world.Message{Data: spawn.Append(nil)})
			}
			return messages
		},
		round: func(tick uint32, xs []float32) world.Message {
			data := tesserawire.AppendHeader(nil, tesserawire.TypeSnapshot, tesserawire.Header{Tick: tick, Interval: 3}, len(xs))
			for i, x := range xs {
				body := tesserawire.Body{Pose: world.Pose{Position: world.Vec3{x}, Rotation: world.Identity}}
				kind := tesserawire.ExactTransform
				if i == 0 {
					kind = tesserawire.Full
				}
				data = tesserawire.AppendBody(tesserawire.AppendID(data, 1<<30+uint32(i+1)), kind, &body, false)
			}
			return world.Message{Data: data, Channel: 1, Delivery: world.Sequenced}
		},
		read: func(m world.Message, see func(tick, id uint32, x float32)) {
			if m.Data[0] != tesserawire.TypePart {
				return
			}
			header, records, _ := tesserawire.ParseSnapshot(m.Data, nil)
			for _, r := range records {
				see(header.Tick, r.ID-1<<30, r.Body().Position[0])
			}
		},
	}
}

// godot3Dialect has no own object, since nothing announces one.
func godot3Dialect(split bool, keys string) dialect {
	const integer, vector3, array, rowBytes = 2, 7, 19, 32
	const head = "\x01\x00\x00\x00\x00\x00\x00\x00\x00....rows\x00\x02"
	return dialect{
		config: fmt.Sprintf("game: {name: godot3, %s state: [{node: World, call: 'rows(stamp, [[id, position], ...])', split: %v}]}\n", keys, split),
		step:   1,
		greet:  func(int) []world.Message { return nil },
		round: func(tick uint32, xs []float32) world.Message {
			data, _ := binary.Append([]byte(head), little, []uint32{integer, tick, array, uint32(len(xs))})
			for i, x := range xs {
				data, _ = binary.Append(data, little, []uint32{array, 2, integer, uint32(i + 1), vector3, math.Float32bits(x), 0, 0})
			}
			little.PutUint32(data[9:], 1<<31|uint32(len(data)-8)) // where the path is
			return world.Message{Data: append(data, "World\x00"...), Channel: 2, Delivery: world.Unsequenced}
		},
		read: func(m world.Message, see func(tick, id uint32, x float32)) {
			args := m.Data[len(head):]
			for at := 16; at+rowBytes <= len(args); at += rowBytes {
				see(little.Uint32(args[4:]), little.Uint32(args[at+12:]), floatAt(args[at+20:]))
			}
		},
	}
}

func godot4Dialect() dialect {
	const sync, vector3 = 6, 9
	return dialect{
		config: "game: {name: godot4, own_node: '{id}', poses: [{scene: 0, position: 0}]}\n",
		step:   1,
		greet: func(objects int) (messages []world.Message) {
			for i := range uint32(objects) {
				name := fmt.Sprint(77+i, "\x00")
				data, _ := binary.Append([]byte{4, 0}, little, []uint32{1, 1000 + i, 1, uint32(len(name)), i + 1})
				messages = append(messages, world.Message{Data: append(data, name...)})
			}
			return messages
		},
		round: func(tick uint32, xs []float32) world.Message {
			data := little.AppendUint16([]byte{sync}, uint16(tick))
			for i, x := range xs {
				data, _ = binary.Append(data, little, []uint32{uint32(i + 1), 16, vector3, math.Float32bits(x), 0, 0})
			}
			return world.Message{Data: data, Channel: 1, Delivery: world.Unsequenced}
		},
		read: func(m world.Message, see func(tick, id uint32, x float32)) {
			for at := 3; m.Data[0] == sync && at < len(m.Data); at += 24 {
				see(uint32(little.Uint16(m.Data[1:])), little.Uint32(m.Data[at:]), floatAt(m.Data[at+12:]))
			}
		},
	}
}
