package conf

import (
	"strings"
	"testing"
)

func TestForwardsAreReadAndPrinted(t *testing.T) {
	want := []Forward{{"0.0.0.0:7780", "127.0.0.1:7779"}, {"[::1]:7780", "game.example:7780"}}
	c := mustParse(t, addresses+"forward: [{listen: ':7780', to: '127.0.0.1:7779'}, {listen: '[::1]:7780', to: 'game.example:7780'}]")
	expectEqual(t, c.Forward, want)
	printed, err := c.YAML()
	expectEqual(t, err, nil)
	expectEqual(t, mustParse(t, string(printed)).Forward, want)
}

func TestABadForwardIsExplained(t *testing.T) {
	for forward, want := range map[string]string{
		"{listen: ':1'}":                                                   "forward[0].to: is missing",
		"{to: '127.0.0.1:1'}":                                              "forward[0].listen: is missing",
		"{listen: ':1', to: ':2'}":                                         "is not HOST:PORT",
		"{listen: '[::]:7778', to: '127.0.0.1:1'}":                         "already taken by listen[0]",
		"{listen: ':7777', to: '127.0.0.1:1'}":                             "upstream.address 127.0.0.1:7777 is this port",
		"{listen: ':1', to: 'localhost:1'}":                                "is forward[0].listen",
		"{listen: ':1', to: '127.0.0.1:7778'}":                             "is listen[0]",
		"{listen: ':1', to: '[::1]:2'}, {listen: ':1', to: '[::1]:3'}":     "already taken by forward[0]",
		"{listen: ':1', to: '[::1]:2'}, {listen: '[::]:2', to: '[::1]:3'}": "is forward[1].listen",
		"7779": "forward[0]",
	} {
		if _, err := Parse("relay.yaml", []byte(addresses+"forward: ["+forward+"]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", forward, err, want)
		}
	}
}

func TestQueriesNeedAHostOnENet(t *testing.T) {
	c := mustParse(t, "upstream: {address: '127.0.0.1:1', transport: webrtc}\nlisten: [{address: ':2', queries: true}]")
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0].Message, "use forward") {
		t.Errorf("got %v", c.Warnings)
	}
}
