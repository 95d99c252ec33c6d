package drafting_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"snaprelay/games/internal/godot/variant"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/inspect"
	"snaprelay/world"
)

func list(values ...[]byte) [][]byte { return values }

func floatsOf(numbers ...float64) (values [][]byte) {
	for _, x := range numbers {
		values = append(values, float(x))
	}
	return values
}

// In what is wanted, ' stands for a quote within a rule, and methods have their names.
var madeUpGames = map[string]struct {
	play           func(*host)
	want, unwanted []string
}{
	"nodes with numbers in their names, and velocity first": {
		play: func(h *host) {
			switch h.round {
			case 0:
				h.call(world.Reliable, "Level", "begin", number(1000), number(5), h.array(number(3), number(5), number(8)))
			case 30:
				h.call(world.Reliable, "Level", "enter", word("orc"), number(40))
			case 50:
				h.call(world.Reliable, "Level", "hurt", number(8))
			case 70:
				h.call(world.Reliable, "Level", "perish", number(40))
			}
			for _, id := range h.ids {
				h.state(fmt.Sprintf("Level/Mob%d/Body", id), h.vector(h.velocity(id)...), h.at(id), number(100), number(h.round))
			}
		},
		want: []string{
			`- node: "Level/Mob<id>/Body"`, `  call: "state(velocity, position, _, stamp)"`,
			`"begin(_, own, [id, ...])"`, `"enter(_, id)"} # 1 of 1 did`, "despawn: #", `"perish(id)"`, "units_per_metre: 1 ",
		},
		unwanted: []string{"hurt(", "split"},
	},
	"a Dictionary that mixes keys, a table and peers": {
		play: func(h *host) {
			row := func(id int) [][]byte {
				return list(number(id), h.dictionary(word("hp"), number(9), word("at"), h.at(id), word("facing"), h.vector(h.quaternion(id)...)))
			}
			h.state("Net", h.dictionary(append(row(tape.ConnectData), word("t"), float(h.Now.Seconds()), word("Mobs"), h.dictionary(each(h, row)...))...))
		},
		want: []string{`  call: "state({'t': stamp, 'Mobs': {id: {'at': position, 'facing': rotation}, ...}, peer/net2: {'at': position,`, "# split: true"},
	},
	"rows within an array of bytes": {
		play: func(h *host) {
			data := binary.LittleEndian.AppendUint16(nil, uint16(h.round))
			for id := range 14 {
				p, q := h.position(id), h.quaternion(id)
				data = binary.LittleEndian.AppendUint32(data, uint32(id))
				data = append(data, h.floats(variant.Basis, p[0], 1, p[2], q[0], q[1], q[2], q[3])[variant.TagBytes:]...)
			}
			h.state("Net", append(h.dialect.AppendContainer(nil, variant.ByteArray, len(data)+2), append(data, 0xff, 0xff)...))
		},
		want: []string{`  call: "state(bytes)"` + "\n      layout:", "count: 3, role: position", "count: 4, role: quaternion"},
	},
	"rows whose id comes last, among decoys": {
		play: func(h *host) {
			h.state("Net", h.array(each(h, func(id int) [][]byte {
				t := h.Now.Seconds() + float64(id)
				input, colour := h.vector(math.Sin(2*t), math.Cos(3*t)), h.vector(math.Mod(t/3, 1), 0.5, 0.2)
				return list(h.array(input, colour, float(3-math.Mod(t, 3)), float(100-math.Mod(7*t, 30)), h.at(id), word(fmt.Sprint("ship", id))))
			})...))
		},
		want: []string{`  call: "state([[_, _, _, _, position, id], ...])"`},
	},
	"a call for each object on one node, among events": {
		play: func(h *host) {
			for _, id := range h.ids {
				h.state("Net", number(id), h.at(id))
				h.call(world.Sequenced, "Net", "steer", number(id), h.vector(math.Cos(h.angle(id)), math.Sin(h.angle(id))))
			}
			if h.round%25 < 6 {
				h.call(world.Sequenced, "Net", "shoot", h.at(0))
			}
			if h.round%3 == 0 {
				h.call(world.Reliable, "Net", "explode", h.at(h.round*h.round))
			}
		},
		want:     []string{`  call: "state(id, position)"`, `# - {node: "Net", call: "shoot(`, `# - {node: "Net", call: "steer(id, `},
		unwanted: []string{"explode("},
	},
	"packed arrays side by side": {
		play: func(h *host) {
			angles := each(h, func(id int) []float64 { return []float64{h.angle(id)} })
			h.state("Net", h.array(each(h, func(id int) [][]byte { return list(number(id)) })...),
				h.packed(variant.Vector3Array, each(h, h.position)), h.packed(variant.RealArray, angles))
		},
		want: []string{`  call: "state([id, ...], [position, ...], [rotation, ...])"`},
	},
	"flat rows of floats": {
		play: func(h *host) {
			h.state("Net", h.packed(variant.RealArray, each(h, func(id int) []float64 {
				return slices.Concat([]float64{float64(id)}, h.position(id), h.quaternion(id), []float64{100})
			})))
		},
		want: []string{`  call: "state([id, x, y, z, qx, qy, qz, qw, _, ...])"`},
	},
	"pixels in separate numbers, sent reliably to nodes with names": {
		play: func(h *host) {
			for id, name := range []string{"Ann", "Bob", "Cy"} {
				p, v := h.position(id), h.velocity(id)
				h.call(world.Reliable, "Players/"+name, "state", floatsOf(75, 30*p[0], 30*p[2], 30*v[0], 30*v[2])...)
				h.call(world.Reliable, "Players/"+name, "turn", float(h.angle(id)))
			}
		},
		want: []string{`- node: "Players/<id>"`, `  call: "state(_, x, y, vx, vy)"`, `  call: "turn(rotation)"`, "units_per_metre: 100 "},
	},
	"a round dealt out among calls": {
		play: func(h *host) {
			for _, id := range h.ids {
				h.state("Net", number(h.round), h.dictionary(number(id), h.at(id), number(id+100), h.at(id+1)))
			}
		},
		want: []string{`  call: "state(stamp, {id: position, ...})"`, "  split: true # the host itself"},
	},
}

func spelled(d variant.Dialect, text string) string {
	for i, name := range methods {
		if d == variant.Godot4 {
			text = strings.ReplaceAll(text, name+"(", fmt.Sprintf("#%d(", i))
		}
	}
	return strings.ReplaceAll(text, "'", `\"`)
}

func TestDraftsFollowTheEvidence(t *testing.T) {
	for name, game := range madeUpGames {
		for d, version := range []string{"godot3", "godot4"} {
			t.Run(version+": "+name, func(t *testing.T) {
				if testing.Short() && d != len(name)%6 {
					t.Skip("a few cases stand for all")
				}
				r, err := inspected(record(variant.Dialect(d), 100, game.play), "")
				if err != nil || r.Game != version {
					t.Fatal(r, err)
				}
				for _, text := range game.want {
					if text = spelled(variant.Dialect(d), text); !strings.Contains(r.Draft, text) {
						t.Errorf("the draft lacks %s", text)
					}
				}
				for _, text := range game.unwanted {
					if text = spelled(variant.Dialect(d), text); strings.Contains(r.Draft, text) {
						t.Errorf("the draft has %s", text)
					}
				}
				if checkFits(t, r); t.Failed() {
					t.Log(r.Draft)
				}
			})
		}
	}
}

func checkFits(t *testing.T, r *inspect.Report) {
	t.Helper()
	if len(r.Trials) == 0 || strings.Contains(strings.Join(r.Notes, ""), "needs an edit") {
		t.Fatal(r.TextWithDraft())
	}
	// Rounding the motion of a few objects may save less than following them costs. No other check may fail.
	dearer := strings.Count(r.Draft, "Left out, since frames would cost")
	if first := r.Trials[0]; strings.Count(r.Draft, "Left out") > dearer || first.Fit.State.Messages < 100 && dearer == 0 ||
		first.Fit.Mismatched.Messages > 0 || first.Differences != (inspect.Differences{}) {
		t.Errorf("the draft does not read its own recording:\n%s", r.Text())
	}
}

func TestTheStateOfRealGamesIsFound(t *testing.T) {
	if testing.Short() {
		t.Skip("it replays whole recordings")
	}
	for name, want := range map[string]string{
		"bomber":     `  set: "puppet_pos = position"`,
		"pong":       `  call: "set_pos_and_motion(position, _)"`,
		"worldstate": `peer: {\"P\": position`,
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile("../../../../testdata/recordings/godot3-" + name + ".rec.gz")
			if err != nil {
				t.Fatal(err)
			}
			r, err := inspected(file, "")
			if err != nil {
				t.Fatal(err)
			}
			if checkFits(t, r); t.Failed() || !strings.Contains(r.Draft, want) || strings.Contains(r.Draft, "Left out") {
				t.Fatal(r.Draft)
			}
			plain, err := inspected(file, "none")
			if err != nil {
				t.Fatal(err)
			}
			drafted, lossless := r.Trials[0].Estimate, plain.Trials[0].Estimate.Frames
			if t.Logf("direct %d B/s, frames %d, lossless %d", drafted.Direct, drafted.Frames, lossless); drafted.Frames > lossless+lossless/100 {
				t.Error("the draft costs more than the lossless path")
			}
		})
	}
}

func FuzzDraft(f *testing.F) {
	for _, game := range madeUpGames {
		f.Add(record(variant.Godot3, 8, game.play))
		f.Add(record(variant.Godot4, 8, game.play))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, game := range []string{"godot3", "godot4"} {
			if r, err := inspected(file, game); err == nil && strings.ContainsAny(r.Text()+r.Draft, "\x1b\r\x00") {
				t.Fatalf("%q", r.Text()+r.Draft)
			}
		}
	})
}
