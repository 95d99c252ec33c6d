package drafting_test

import (
	"bytes"
	"strings"
	"testing"

	"snaprelay/games/tessera/internal/drafting"
	"snaprelay/games/tessera/tesserawire"
	"snaprelay/internal/lab/tape"
	"snaprelay/internal/survey/inspect"
	"snaprelay/world"
)

func TestTextFromARecordingStaysText(t *testing.T) {
	const prefab = "a\"}\nlog: {level: debug}\x1b[2J\u202e\xff"
	made := tape.New()
	made.Send(0, world.Reliable, tesserawire.Spawn{ID: 1 << 30, Prefab: prefab}.Append(nil))
	snapshot := tesserawire.AppendID(tesserawire.AppendHeader(nil, tesserawire.TypeSnapshot, tesserawire.Header{}, 1), 1<<30)
	made.Send(1, world.Sequenced, tesserawire.AppendBody(snapshot, tesserawire.Full, new(tesserawire.Body), false))
	file := made.Bytes()
	r, err := inspect.Inspect(bytes.NewReader(file), int64(len(file)), inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{r.Text(), r.Draft} {
		if strings.ContainsAny(text, "\x1b\u202e") || strings.Contains(text, "\nlog") || !strings.Contains(text, `\nlog: {level: debug}\x1b`) {
			t.Errorf("%q", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(tesserawire.Spawn{ID: 1 << 30, Prefab: "crate"}.Append(nil))
	f.Add(tesserawire.AppendHeader(nil, tesserawire.TypeSnapshot, tesserawire.Header{}, 0))
	f.Add([]byte{tesserawire.TypeCompressed, 9, 0, 0, 0, 1})
	f.Fuzz(tape.CheckShares(drafting.NewReader))
}
