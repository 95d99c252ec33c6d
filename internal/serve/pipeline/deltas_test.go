package pipeline_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/adapters/memory"
	"snaprelay/games/godot4"
	"snaprelay/world"
)

func (r *rig) describeGodot(s godot4.Settings) {
	r.describe()
	var err error
	r.options.Game, err = godot4.New(s)
	r.must(err)
}

// deltas returns a delta that puts some synchronizers, which go by their paths, at one x.
func deltas(count int, x float32) world.Message {
	data := []byte{0x16}
	for id := range uint32(count) {
		for _, word := range []uint32{1<<31 | id, 1, 0, 16, 9, math.Float32bits(x), 0, 0} {
			data = little.AppendUint32(data, word)
		}
	}
	return world.Message{Data: data}
}

func TestOnChangeMotionStaysFreshOnASlowLinkAndEndsBeforeTheLevelDoes(t *testing.T) {
	const bodies, recordBytes, frames, frame = 200, 32, 120, time.Second / 30
	for _, unreliable := range []bool{false, true} {
		virtually(t, func(r *rig) {
			r.describeGodot(godot4.Settings{UnreliableDeltas: unreliable, Poses: []godot4.Pose{{OnChange: &godot4.Motion{Position: []int{0}}}}})
			r.options.Shaping.Rate = 120_000 // the host sends 192,000
			r.joinBy(way{}, memory.Link{Delay: 40 * time.Millisecond, Loss: 0.02, Rate: 140_000})
			var shown [bodies]float32
			var behind float32
			freed := false
			for n := range frames + 90 {
				if n <= frames {
					r.send(r.host, deltas(bodies, float32(2+n)))
				}
				if n == frames {
					r.send(r.host, world.Message{Data: []byte{0x80, 1, 2}})
				}
				got, _ := r.after(frame, r.client)
				for _, m := range got {
					if freed {
						r.Fatalf("%x followed the call", m.Data)
					} else if freed = m.Data[0] == 0x80; freed {
						continue
					}
					for record := range slices.Chunk(m.Data[1:], recordBytes) {
						shown[little.Uint16(record)] = math.Float32frombits(little.Uint32(record[20:]))
					}
				}
				for i := 0; i < bodies && n >= frames/2 && n < frames; i++ {
					behind += float32(2+n+1) - shown[i]
				}
			}
			age := time.Duration(behind / (bodies * frames / 2) * float32(frame))
			r.Logf("unreliable: %v; %v old", unreliable, age)
			if age > 200*time.Millisecond || !freed || slices.Min(shown[:]) != 2+frames {
				r.Errorf("the call has arrived: %v; the oldest x is %v", freed, slices.Min(shown[:]))
			}
		})
	}
}

func TestAPoseThatMatchesNothingIsLoggedOnceForAllPlayers(t *testing.T) {
	typo, logged := time.Now().String(), 0 // the process remembers what other runs of the test have logged
	for range 2 {
		virtually(t, func(r *rig) {
			r.describeGodot(godot4.Settings{Poses: []godot4.Pose{{Path: typo, Position: new(0)}}})
			r.join()
			for range 30 {
				r.send(r.host, deltas(1, 1))
				r.discardAfter(time.Second, r.client)
			}
			logged += strings.Count(r.log.String(), "has matched no synchronizer")
		})
	}
	if logged != 1 {
		t.Errorf("it was logged %d times", logged)
	}
}
