package conf

import (
	"fmt"
	"strings"
	"testing"
)

// withOutput is the first two lines of a config.
func withOutput(output string) string {
	return fmt.Sprintf("upstream: {address: '127.0.0.1:7777'}\nlisten: [{address: '0.0.0.0:7778', output: %s}]\n", output)
}

// expectWarnings wants one warning for each pattern, in which … stands for any text.
func expectWarnings(t *testing.T, config string, patterns ...string) {
	t.Helper()
	warnings := mustParse(t, config).Warnings
	matches := len(warnings) == len(patterns)
	for i := 0; matches && i < len(patterns); i++ {
		for phrase := range strings.SplitSeq(patterns[i], "…") {
			matches = matches && strings.Contains(warnings[i].Error(), phrase)
		}
	}
	if !matches {
		t.Errorf("%s\n got %q\nwant %q", config, warnings, patterns)
	}
}

func TestNoPresetWarnsByItself(t *testing.T) {
	for _, game := range []string{"tessera", "godot3", "godot4"} {
		for _, preset := range []string{"smooth", "tessera", "unreal", "bolt", "fusion"} {
			for _, output := range []string{Native, Frames} {
				expectWarnings(t, withOutput(output)+fmt.Sprintf("game: %s\npolicy: {preset: %s}", game, preset))
			}
		}
	}
}

func TestRulesThatTesserasClientCannotTakeWarnUnlessFramesHideThem(t *testing.T) {
	const interpolates = " between updates, and Tessera's client interpolates over 2 snapshots (100ms by default)"
	for policy, want := range map[string][]string{
		"rules: [{match: {}, interval: 6}]":            nil,
		"rules: [{match: {}, interval: 12}]":           {"relay.yaml:4: policy.rules[0].interval: puts up to 200ms" + interpolates},
		"rules: [{match: {}, divisor: 2}]":             nil,
		"rules: [{match: {}, divisor: 3}]":             {"policy.rules[0].divisor: puts up to 150ms" + interpolates},
		"bands: [{beyond: 9m, divisor: 4}]":            {"policy.bands[0].divisor: puts up to 200ms"},
		"rules: [{match: {}, frequency: 10Hz}]":        {"policy.rules[0].frequency: puts up to 150ms"}, // and a round of jitter
		"frequency: 2Hz":                               {"policy.frequency: puts up to 550ms"},
		"send_rate: 5Hz":                               {"policy.send_rate: puts up to 200ms"},
		"preset: bolt, send_rate: 10Hz":                {"policy.send_rate: with packet pacing sends one packet in 100ms, which starves the clock"},
		"rules: [{match: {}, format: quantized_body}]": {"policy.rules[0].format: …set game.quantized_body: true"},
	} {
		config := "game: tessera\npolicy: {" + policy + "}"
		expectWarnings(t, withOutput(Native)+config, want...)
		expectWarnings(t, withOutput(Frames)+config)
	}
}

func TestAGapBeyondAClientsLongestSilenceWarns(t *testing.T) {
	const config = "game: {name: godot3, longest_silence: 1s}\npolicy: {rules: [{match: {}, divisor: %d}]}"
	for _, output := range []string{Native, Frames} {
		expectWarnings(t, withOutput(output)+fmt.Sprintf(config, 20))
		expectWarnings(t, withOutput(output)+fmt.Sprintf(config, 30), "policy.rules[0].divisor: asks for up to 1.5s…at most 1s without one")
	}
}

func TestRulesWarnWhereSnapshotsMustStayWhole(t *testing.T) {
	const game = "game: {name: layout, layout: {snapshot: {channel: 0, record: [{name: id, type: u8, role: id}]}}}\n"
	expectWarnings(t, addresses+game+"policy: {radius: 9m, rules: [{match: {}, divisor: 4}]}",
		"policy.radius: has no effect…client.omission", "policy.rules: has no effect…client.omission")
}

func TestAShortInactivityThresholdWarnsWithTheValueThatWouldDo(t *testing.T) {
	for _, c := range []struct{ policy, apart, enough string }{
		{"preset: fusion, send_rate: 16Hz, rules: [{match: {}, divisor: 4}]", "250ms", "500ms"},
		{"bands: [{beyond: 40m, divisor: 2}, {beyond: 80m, divisor: 8}]", "400ms", "800ms"},
		{"rules: [{match: {}, interval: 30}]", "500ms", "1s"},
		{"preset: unreal, rules: [{match: {}, frequency: 1Hz}]", "1s", "2s"},
		{"rules: [{match: {}, interval: 8}]", "133ms", "266ms"},
	} {
		config := withOutput(Frames) + "game: tessera\npolicy: {" + c.policy + ", inactivity_threshold: %s}"
		expectWarnings(t, fmt.Sprintf(config, "251ms"), "policy.inactivity_threshold: is too short for updates that are "+c.apart+" apart…; "+c.enough+" would do")
		expectWarnings(t, fmt.Sprintf(config, c.enough))
		expectWarnings(t, fmt.Sprintf(config, "auto"))
	}
}

func TestAnyInactivityThresholdSuitsAPolicyThatSkipsNoRound(t *testing.T) {
	expectWarnings(t, withOutput(Frames)+"game: tessera\npolicy: {inactivity_threshold: 60ms}")
}

func TestAWarningStandsOnceWhereItsSettingWasWritten(t *testing.T) {
	expectWarnings(t, `
game: tessera
upstream: {address: '127.0.0.1:7777'}
policy: {rules: [{match: {}, divisor: 4}]}
listen:
  - address: 0.0.0.0:7778
  - address: 0.0.0.0:7779
  - {address: '0.0.0.0:7780', policy: {send_rate: 10Hz, rules: [{match: {}, divisor: 3}]}}
  - {address: '0.0.0.0:7781', policy: {rules: []}}`,
		"relay.yaml:4: policy.rules[0].divisor: puts up to 200ms", "relay.yaml:8: listen[2].policy.rules[0].divisor: puts up to 300ms")
}

func TestKeysOfAStageThatIsNotChosenWarn(t *testing.T) {
	const keys = "game: tessera\nshaping: {event_tries: 3}\npolicy: {repeats: 2, preset: %s}"
	const repeats, tries = "policy.repeats: has no effect unless policy.owed is repeated", "shaping.event_tries: has no effect unless shaping.pacing is packet"
	expectWarnings(t, addresses+fmt.Sprintf(keys, "smooth"), repeats, tries)
	expectWarnings(t, addresses+fmt.Sprintf(keys, "tessera"), tries)
	expectWarnings(t, addresses+fmt.Sprintf(keys, "bolt"), repeats)
}

func TestBoltsCeilingIsPacketsTimesSizeTimesPlayers(t *testing.T) {
	const bolt = "game: tessera\npolicy: {preset: bolt}\n"
	for config, want := range map[string]string{
		bolt: "is 22 kB/s for each player and 11.26 MB/s for 512 (20 packets a second of 1100 bytes",
		bolt + "shaping: {packet_bytes: 1200}\nlimits: {players: 8}":                              "is 24 kB/s for each player and 192 kB/s for 8",
		bolt + "shaping: {rate: 10kB/s}\nlimits: {players: 8}":                                    "is 10 kB/s for each player and 80 kB/s for 8 (shaping.rate",
		"game: tessera\npolicy: {send_rate: 10Hz}\nshaping: {pacing: packet, packet_bytes: 1000}": "is 10 kB/s for each player",
		"policy: {preset: bolt}\nshaping: {rate: 1MB/s}":                                          "is 22 kB/s for each player",
		"policy: {preset: bolt}": "nothing is paced, and there is no ceiling",
	} {
		if notes := mustParse(t, addresses+config).Notes(); len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%s\n got %q\nwant %q", config, notes, want)
		}
	}
	expectEqual(t, mustParse(t, addresses+bolt+"shaping: {pacing: even}").Notes(), []string(nil))
}
