package layout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"snaprelay/games/layout"
	"snaprelay/world"
)

func randomFields(random *rand.Rand, depth int) []layout.Field {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	list := []layout.Field{{Name: "a", Type: pick("u8", "u2", "varint")}}
	for i := range random.IntN(3) {
		f := layout.Field{Name: fmt.Sprint("f", i), Count: pick("", "", "", "a", "2", "rest")}
		switch choice := random.IntN(6); {
		case choice == 0 && depth < 2:
			f.Fields = randomFields(random, depth+1)
		case choice == 1 && depth < 2:
			f.Variants = randomFields(random, depth+1)
			f.Variants[0].If = []string{"a == 0"}
		default:
			f.Type, f.Role = pick("u8", "u16", "i5", "u3", "f16", "u40", "zigzag", "string", "align"), pick("", "", "smooth", "event", "length", "remaining", "position")
			if f.Role == "position" {
				f.Count = "2"
			}
		}
		if random.IntN(5) == 0 {
			f.If = []string{pick("a.0", "a != 1")}
		}
		list = append(list, f)
	}
	return list
}

func TestRandomLayoutsWithGroups(t *testing.T) {
	random, fitted := rand.New(rand.NewPCG(9, 10)), 0
	for range 1000 {
		s := layout.Settings{ByteOrder: []string{"big", ""}[random.IntN(2)], Client: layout.Client{Omission: true, Splitting: true}}
		s.Snapshot = layout.Snapshot{ForgetAfter: 1e10, Record: randomFields(random, 0)}
		s.Snapshot.Record[0].Role = []string{"id", "id", ""}[random.IntN(3)]
		if random.IntN(2) == 0 {
			s.Snapshot.Header = append(randomFields(random, 1), layout.Field{Name: "n", Type: "u8", Role: []string{"count", ""}[random.IntN(2)]})
		}
		if random.IntN(4) == 0 {
			s.Snapshot.Trailer = randomFields(random, 1)
		}
		if random.IntN(8) == 0 {
			s.Batches = []layout.Batch{{}}
		}
		game, err := layout.New(s)
		if err != nil {
			continue
		}
		data := make([]byte, 24)
		for i := range data {
			data[i] = byte(random.IntN(1 << random.IntN(4)))
		}
		for size := range data {
			m := world.Message{Data: slices.Clip(data[:size])}
			if reading, err := game.Check(m); err == nil && len(reading.Records) > 0 {
				fitted++
				exercise(t, s, m)
			}
			game.Spell(m)
		}
	}
	if fitted < 500 {
		t.Errorf("only %d messages fitted", fitted)
	}
}
