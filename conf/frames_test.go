package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const framesPort = "game: tessera\nupstream: {address: '127.0.0.1:7777'}\nlisten:\n  - address: ':7778'\n    output: frames\n"

func writeDictionary(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events.dict")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheSettingsOfFramesAreReadAndPrinted(t *testing.T) {
	const content = "the words that events repeat"
	expectEqual(t, mustParse(t, framesPort).Listen[0].MessageCompression, "zstd")
	c := mustParse(t, framesPort+`    message_compression: s2
    dictionary: `+writeDictionary(t, content)+`
policy:
  inactivity_threshold: 2s
  rules:
    - {match: {ids: 1}, strategy: [Arc, linear], max_gap: 1s}
    - {match: {ids: 2}, strategy: off}
    - {match: {ids: 3}}`)
	l := c.Listen[0]
	got := fmt.Sprintf("%s, %s, %v", l.MessageCompression, l.Dictionary.Data, l.Policy.Inactivity)
	for _, r := range l.Policy.Rules {
		got += fmt.Sprintf(", %s %v", r.Treatment.Strategy, r.Treatment.MaxGap)
	}
	expectEqual(t, got, "s2, "+content+", 2s, arc,linear 1s, off 300ms, auto 300ms")
	expectEqual(t, l.Policy.LongestGap(), time.Second)
	expectEqual(t, len(c.Warnings), 0)
	expectPrintedSettingsReadBack(t, c)
}

func TestBadSettingsOfFramesAreNamed(t *testing.T) {
	rule := func(keys string) string { return "policy: {rules: [{match: {}, " + keys + "}]}" }
	dictionary := func(content string) string { return "    dictionary: " + writeDictionary(t, content) }
	for text, want := range map[string]string{
		rule("strategy: balistic"):                             `did you mean "ballistic"?`,
		rule("strategy: []"):                                   "is empty",
		rule("strategy: [linear, off]"):                        "off cannot be listed",
		rule("max_gap: 1h"):                                    "out of range",
		"    message_compression: gzip":                        "is unknown",
		"    dictionary: absent.dict":                          "no such file",
		dictionary(""):                                         "fewer than 16 bytes",
		dictionary(strings.Repeat("x", 128<<10+1)):             "larger than 128 KiB",
		dictionary("\x37\xA4\x30\xEC and then nothing of use"): "is damaged",
	} {
		if _, err := Parse("relay.yaml", []byte(framesPort+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestSettingsOfFramesWarnWhereNoFramesAreSent(t *testing.T) {
	const shared, native = "policy: {inactivity_threshold: 1s, rules: [{match: {}, strategy: arc, max_gap: 1s}]}\n", "  - address: ':7779'\n"
	for text, want := range map[string]string{
		framesPort + native + shared:                                "",
		strings.Replace(framesPort, "frames", "native", 1) + shared: "policy.inactivity_threshold policy.rules[0].strategy policy.rules[0].max_gap",
		framesPort + native + "    message_compression: s2\n    dictionary: absent\n    policy: {inactivity_threshold: 1s}": "listen[1].message_compression listen[1].dictionary listen[1].policy.inactivity_threshold",
		framesPort + "    message_compression: none\n    dictionary: absent":                                                "listen[0].dictionary",
	} {
		var keys []string
		for _, w := range mustParse(t, text).Warnings {
			keys = append(keys, w.Key)
		}
		expectEqual(t, strings.Join(keys, " "), want)
	}
}
