package conf

import (
	"reflect"
	"strings"
	"testing"

	"snaprelay/world"
)

func TestGodot4SettingsSurvivePrinting(t *testing.T) {
	c, err := Load("godot4.yaml", Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	_, settings, err := c.Game.Build()
	const want = `{"units_per_metre":1,"own_node":"{id}","poses":[{"path":"*/Input"},{"scene":1,"position":0},{"position":0,"rotation":1}]}`
	if err != nil || string(settings) != want || c.Game.Caveat() != "" {
		t.Errorf("settings %s, error %v, caveat %q", settings, err, c.Game.Caveat())
	}
	printed, err := c.YAML()
	if err != nil {
		t.Fatal(err)
	}
	again, err := Parse("printed.yaml", printed)
	if err != nil {
		t.Fatal(err)
	}
	peer := GodotPeer{On: true, Channels: []world.Delivery{world.Reliable}}
	if !reflect.DeepEqual(again.Game, c.Game) || !reflect.DeepEqual(again.Listen[1].WebRTC.GodotPeer, peer) {
		t.Errorf("settings were lost in:\n%s", printed)
	}
}

func TestAnUnusableGodot4PoseIsReportedWithItsLine(t *testing.T) {
	_, err := Parse("relay.yaml", []byte("game:\n  name: godot4\n  poses:\n    - {rotation: 1, velocity: 1}\n"))
	if want := "relay.yaml:4: game.poses[0]: rotation and velocity are the same property"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestGodot4MotionIsReadAndPrinted(t *testing.T) {
	const want = `{"units_per_metre":1,"poses":[{"rotation":2,"always":{"position":[0,1],"spin":[3]},"on_change":{"velocity":[4]}}]}`
	c, err := Parse("relay.yaml", []byte("upstream: {address: 127.0.0.1:7777}\nlisten: [{address: 127.0.0.1:7778}]\ngame:\n  name: godot4\n  poses:\n    - {position: [0, 1], rotation: 2, spin: 3, on_change: {velocity: 4}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	printed, err := c.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if c, err = Parse("printed.yaml", printed); err != nil {
		t.Fatal(err)
	}
	if _, got, err := c.Game.Build(); string(got) != want {
		t.Errorf("settings %s, error %v", got, err)
	}
}
