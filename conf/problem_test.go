package conf

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"snaprelay/conf/keys"
)

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	_, err := Parse("relay.yaml", []byte(`game:
  name: tesera
upstream:
  adress: 127.0.0.1:7777
listen:
  - address: 0.0.0.0:7778
    shaping: {packet_bytes: 1500}
  - output: native
policy:
  radius: 60
  Radius: 50m
  rules:
    - match: {class: debris}
      priority: .nan
`))
	if err == nil {
		t.Fatal("accepted")
	}
	expectEqual(t, strings.Split(err.Error(), "\n"), []string{
		`relay.yaml:2: game.name: "tesera" is unknown; did you mean "tessera"?`,
		`relay.yaml:4: upstream.adress: unknown key; did you mean "address"?`,
		`relay.yaml:7: listen[0].shaping.packet_bytes: "1500" is out of range; expected 256B to 1200B`,
		`relay.yaml:8: listen[1].address: is missing; expected HOST:PORT, such as 0.0.0.0:7778`,
		`relay.yaml:10: policy.radius: "60" needs a unit; expected a distance in mm, cm, m or km (or write none)`,
		`relay.yaml:11: policy.radius: duplicate key; the first is on line 10`,
		`relay.yaml:13: policy.rules[0].match.class: "debris" is unknown; expected scene, spawned or fragment`,
		`relay.yaml:14: policy.rules[0].priority: ".nan" is not a number`,
	})
	if first, ok := errors.AsType[Problem](err); !ok || first.Key != "game.name" {
		t.Errorf("the first problem is %+v", first)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%sx]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

func withUpstream(upstream string, listeners ...string) string {
	text := fmt.Sprintf("upstream: {address: %q}\nlisten:\n", upstream)
	for _, l := range listeners {
		text += fmt.Sprintf("  - address: %q\n", l)
	}
	return text
}

func TestRefusalsNameTheCause(t *testing.T) {
	rule := func(text string) string { return addresses + "policy: {rules: [" + text + "]}" }
	for _, c := range []struct{ text, want string }{
		{"", "upstream: is missing"},
		{"# nothing\n", "listen: is missing"},
		{"- a\n", "found a list"},
		{"\x00\x01", "not text"},
		{strings.Repeat("#", keys.MaxFileBytes+1), "larger than 256 KiB"},
		{strings.Repeat("k", 300) + ": 1", "longer than 256 B"},
		{strings.Repeat("[", 10_000), "nested too deeply"},
		{strings.Repeat("- ", 10_000), "nested too deeply"},
		{strings.Repeat("a:\n", 30_000), "more than 40000 keys"},
		{"%TAG !! x\n---\n!!str ", "tags are not supported"},
		{aliasBomb(), "once its aliases are expanded"},
		{"a: &a [*a]", "no earlier anchor"},
		{"upstream:\n\taddress: 127.0.0.1:1\n", "relay.yaml:2: not valid YAML: indent with spaces, not tabs"},
		{"upstream:\n  address:127.0.0.1:1\n", "needs a space after"},
		{"listen: [\n", "not valid YAML"},
		{addresses + "---\nversion: 1\n", "relay.yaml:4: a second YAML document"},
		{addresses + "version: 2", "reads version 1"},
		{addresses + "version: !!int 1", "tags"},
		{addresses + "rate: 64kB/s", "it belongs under shaping"},
		{addresses + "shaping: {rate: }", "shaping.rate: has no value"},
		{addresses + "shaping: {<<: 1}", "to merge"},
		{addresses + "game: {quantized_body: maybe}", "neither true nor false"},
		{addresses + "policy: {tolerance: 1mm}", "write exact, or"},
		{addresses + "policy: {tolerance: {rotation: 1\xb0}}", "save the file as UTF-8"},
		{addresses + "limits: {objects: 5.000}", "not a whole number"},
		{addresses + "limits: {players: 1.5}", "not a whole number"},
		{addresses + "limits: {players: 99999999999999999999}", "expected 1 to 4000"},
		{addresses + "limits: {close_timeout: 5}", "needs a unit"},
		{addresses + `"\e[2J": 1`, `\x1b[2j: unknown key`},
		{rule("{priority: 2}"), "rules[0].match: is missing"},
		{rule("{match: {prefab: *Crate}}"), "needs quotes"},
		{rule("{match: {prefab: “Crate”}}"), "curly quotes"},
		{rule("{match: {ids: 9-1}}"), "ends before it starts"},
		{rule("{match: {ids: [1, 9]}}"), "a range such as 100-199, found a list"},
		{rule("{match: {}, format: quantised_body}"), `did you mean "quantized_body"?`},
		{rule("{match: {}, interval: 100ms}"), "not a whole number of ticks"},
		{rule("{match: {}, priority: -1}"), "out of range"},
		{rule(strings.Repeat("{match: {}},", maxRules+1)), "the limit is 1000"},
		{withUpstream("127.0.0.1:1"), "listen: is empty"},
		{withUpstream("7777", ":1"), "is not HOST:PORT"},
		{withUpstream("127.0.0.1:0", ":1"), "needs a port"},
		{withUpstream("127.0.0.1:65536", ":1"), "needs a port"},
		{withUpstream("127.0.0.256:2", ":1"), "neither an IPv4 address nor a host name"},
		{withUpstream("::1:2", ":1"), "goes in brackets"},
		{withUpstream("[::g]:2", ":1"), "nor an IPv6 address"},
		{withUpstream("[fe80::1%eth0]:2", ":1"), "has a zone"},
		{withUpstream("[::1]:1", "[0::0:1]:1"), "forward to itself"},
		{withUpstream("[::1]:1", "[::]:1"), "forward to itself"},
		{withUpstream("[::]:1", "[::1]:1"), "forward to itself"},
		{withUpstream("localhost:1", "[::]:1"), "forward to itself"},
		{withUpstream("[::ffff:127.0.0.1]:1", ":1"), "forward to itself"},
		{withUpstream("127.0.0.1:1", "[::]:2", "127.0.0.1:2"), "already taken by listen[0]"},
		{withUpstream("127.0.0.1:1", ":2", "[::]:2"), "already taken by listen[0]"},
		{"upstream: {address: '[::1]:1', separate_addresses: true}\nlisten: [{address: ':2'}]", "only one loopback address"},
		{"upstream: {address: '[::1]:1', timeout: 0s}\nlisten: [{address: ':2'}]", "upstream.timeout"},
		{"upstream:\n  address: [::1]:1\nlisten: [{address: ':2'}]", "needs quotes"},
		{"upstream: {address: [::1]:1}\nlisten: [{address: ':2'}]", "needs quotes"},
		{addresses + "admin:\n  address: [2001:db8::1]:1\n", "needs quotes"},
		{withUpstream("127.0.0.1:1", "127.0.0.1:1"), "relay.yaml:3: listen[0].address: the relay would forward to itself"},
		{withUpstream("localhost:1", ":2", "0.0.0.0:01"), "listen[1].address: the relay would forward to itself"},
		{withUpstream("0.0.0.0:1", "127.0.0.1:1"), "forward to itself"},
		{withUpstream("127.0.0.1:1", ":2", "127.0.0.1:2"), "already taken by listen[0]"},
	} {
		if _, err := Parse("relay.yaml", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.120q\n got %.300v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestOnePortMayServeDifferentHosts(t *testing.T) {
	c := mustParse(t, withUpstream("127.0.0.1:1", "127.0.0.2:1", "127.0.0.3:1", ":0", ":0"))
	expectEqual(t, len(c.Listen), 4)
}

func TestIPv6AddressesAreKeptApartFromIPv4AndReadBack(t *testing.T) {
	c := mustParse(t, withUpstream("[::1]:1", "0.0.0.0:1", "[2001:DB8:0::1]:1", "[::]:2")+"\nadmin: {address: '[::1]:9090'}")
	printed, err := c.YAML()
	expectEqual(t, err, nil)
	again := mustParse(t, string(printed))
	expectEqual(t, []string{again.Upstream.Address, again.Listen[1].Address, again.Listen[2].Address, again.Admin.Address},
		[]string{"[::1]:1", "[2001:db8::1]:1", "[::]:2", "[::1]:9090"})
}

func TestABadOverrideNamesItsFlag(t *testing.T) {
	_, err := Load("minimal.yaml", Overrides{Rate: "64kb/s"})
	expectEqual(t, fmt.Sprint(err),
		`--rate or RELAY_RATE: shaping.rate: "64kb/s" could be bits or bytes; write 64kB/s or 64kbit/s (or write none)`)
}
