package conf

import (
	"reflect"
	"strings"
	"testing"
)

func TestGodot3SettingsSurvivePrinting(t *testing.T) {
	c, err := Load("godot3-boxes.yaml", Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	printed, err := c.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Parse("printed.yaml", printed); err != nil || !reflect.DeepEqual(again.Game, c.Game) {
		t.Errorf("settings were lost in:\n%s\n%v", printed, err)
	}
}

func TestAGodot3MistakeIsReportedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"game:\n  name: godot3\n  state:\n    - {node: A, call: ok()}\n    - {node: A, call: f(pos)}\n": `relay.yaml:5: game.state[1]: call "f(pos)": expected id,`,
		"game:\n  name: godot3\n  spawn:\n    - {call: f(id)}\n":                                        "relay.yaml:4: game.spawn[0].node",
		"game: {name: godot3}\nupstream:\n  compression: brotli\n":                                      `relay.yaml:3: upstream.compression: "brotli" is unknown; expected none, range, fastlz, zlib or zstd`,
	} {
		if _, err := Parse("relay.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
