package drafting_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/games/draft"
	wire "snaprelay/games/godot3/internal/godot3wire"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/inspect"
	"snaprelay/world"
)

func number(n int) []byte     { return wire.AppendInt(nil, int64(n)) }
func word(text string) []byte { return wire.AppendString(nil, text) }

func array(items ...[]byte) []byte {
	return append(wire.AppendContainer(nil, wire.Array, len(items)), slices.Concat(items...)...)
}

func dictionary(pairs ...[]byte) []byte {
	return append(wire.AppendContainer(nil, wire.Dictionary, len(pairs)/2), slices.Concat(pairs...)...)
}

// orbit returns the position and velocity of an object that goes round in circles.
func orbit(id, round int) (position, velocity []byte) {
	sin, cos := math.Sincos(float64(id) + float64(round)/20)
	return wire.AppendFloats(nil, wire.Vector3, float32(cos), float32(id%10), float32(sin)), wire.AppendFloats(nil, wire.Vector3, float32(-sin), 0, float32(cos))
}

func call(t *tape.Tape, delivery world.Delivery, node, name string, args ...[]byte) {
	m := wire.Message{Source: wire.Server, Command: wire.Call, Path: []byte(node), Name: []byte(name), Count: len(args), Rest: slices.Concat(args...)}
	channel := uint8(2)
	if delivery == world.Reliable {
		channel = 1
	}
	t.Send(channel, delivery, m.Append(nil))
}

// madeUpGame sends a round every 50 ms. Object 40 comes in round 30 and goes in round 70.
type madeUpGame struct {
	round          func(t *tape.Tape, round int, ids []int)
	want, unwanted []string
}

func (g madeUpGame) record(rounds int) []byte {
	t := tape.New()
	for round := range rounds {
		t.Now += 50 * time.Millisecond
		ids := []int{3, 5, 8}
		if round >= 30 && round < 70 {
			ids = append(ids, 40)
		}
		g.round(t, round, ids)
	}
	return t.Bytes()
}

var madeUpGames = map[string]madeUpGame{
	"nodes with numbers in their names, and velocity first": {
		round: func(t *tape.Tape, round int, ids []int) {
			switch round {
			case 0:
				call(t, world.Reliable, "Level", "begin", number(1000), number(5), array(number(3), number(5), number(8)))
			case 30:
				call(t, world.Reliable, "Level", "enter", word("orc"), number(40))
			case 50:
				call(t, world.Reliable, "Level", "hurt", number(8))
			case 70:
				call(t, world.Reliable, "Level", "perish", number(40))
			}
			for _, id := range ids {
				position, velocity := orbit(id, round)
				call(t, world.Unsequenced, fmt.Sprintf("Level/Mob%d/Body", id), "glide", velocity, position, number(100), number(round))
			}
		},
		want: []string{
			`- node: "Level/Mob<id>/Body"`, `call: "glide(velocity, position, _, stamp)"`,
			`"begin(_, own, [id, ...])"`, `"enter(_, id)"}` + "\n  despawn:", `"perish(id)"`,
		},
		unwanted: []string{"hurt", "split"},
	},
	"a world by peer id within a Dictionary": {
		round: func(t *tape.Tape, round int, ids []int) {
			var rows [][]byte
			for _, id := range append(ids, tape.ConnectData) {
				position, _ := orbit(id, round)
				rows = append(rows, number(id), dictionary(word("hp"), number(9), word("at"), position, word("facing"), wire.AppendFloats(nil, wire.Quat, 0, 0, 0, 1)))
			}
			call(t, world.Sequenced, "Net", "world", dictionary(word("t"), wire.AppendReal(nil, float64(round)/20), word("all"), dictionary(rows...)))
		},
		want: []string{draft.Quote(`world({"t": stamp, "all": {peer: {"hp": _, "at": position, "facing": rotation}, ...}})`), "# split: true", "No despawn call"},
	},
	"rows whose id comes last": {
		round: func(t *tape.Tape, round int, ids []int) {
			var rows [][]byte
			for _, id := range ids {
				position, _ := orbit(id, round)
				rows = append(rows, array(number(100), position, word(fmt.Sprint("ship", id))))
			}
			call(t, world.Unsequenced, "Net", "fleet", array(rows...))
		},
		want: []string{`"fleet([[_, position, id], ...])"`},
	},
	"a call for each object on one node, among events": {
		round: func(t *tape.Tape, round int, ids []int) {
			for _, id := range ids {
				position, _ := orbit(id, round)
				call(t, world.Unsequenced, "Net", "place", number(id), position)
			}
			position, _ := orbit(0, round)
			if round%40 < 4 {
				call(t, world.Unsequenced, "Net", "shoot", position)
			}
			if round%45 == 0 {
				call(t, world.Unsequenced, "Net", "explode", position)
			}
			call(t, world.Unsequenced, "Net", "footstep", word("gravel"))
		},
		want:     []string{`  call: "place(id, position)"`, `# - {node: "Net", call: "shoot(position)"}`, `# - {node: "Net", call: "footstep(_)"}`},
		unwanted: []string{"explode"},
	},
}

func inspected(file []byte, game string) (*inspect.Report, error) {
	return inspect.Inspect(bytes.NewReader(file), int64(len(file)), inspect.Options{Game: game})
}

func TestDraftsFollowTheEvidence(t *testing.T) {
	for name, game := range madeUpGames {
		t.Run(name, func(t *testing.T) {
			r, err := inspected(game.record(100), "")
			if err != nil {
				t.Fatal(err)
			}
			for _, text := range game.want {
				if !strings.Contains(r.Draft, text) {
					t.Errorf("the draft lacks %s", text)
				}
			}
			for _, text := range game.unwanted {
				if strings.Contains(r.Draft, text) {
					t.Errorf("the draft has %s", text)
				}
			}
			if len(r.Notes) > 0 || len(r.Trials) == 0 || slices.ContainsFunc(r.Trials, func(t inspect.Trial) bool { return t.Fit.State.Messages < 100 || t.Fit.Mismatched.Messages > 0 }) {
				t.Errorf("the draft does not read its own recording:\n%s", r.Text())
			}
			if t.Failed() {
				t.Log(r.Draft)
			}
		})
	}
}

func FuzzDraft(f *testing.F) {
	for _, game := range madeUpGames {
		f.Add(game.record(8))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, game := range inspect.Games() {
			if r, err := inspected(file, game); err == nil && strings.ContainsAny(r.Text()+r.Draft, "\x1b\r\x00") {
				t.Fatalf("%q", r.Text()+r.Draft)
			}
		}
	})
}
