package conf

import (
	"fmt"
	"math/rand"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
	"snaprelay/games/tessera"
)

const testSecret = "correct horse battery staple"

func withListener(keys string) string {
	return "upstream: {address: '127.0.0.1:7777'}\nlisten: [{address: '0.0.0.0:7778', " + keys + "}]\n"
}

// loadFiles writes the files into a new folder, and loads relay.yaml from it.
func loadFiles(t *testing.T, files map[string]string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "relay.yaml"), Overrides{})
}

func TestEachTransportsKeysAreRead(t *testing.T) {
	c := mustParse(t, withListener(`transport: steam, carrier: webrtc, send_rate: 32KiB/s, send_buffer: 64KiB, nagle: off,
  public_address: '203.0.113.7:443', origins: ['HTTPS://Play.Example.com:443/', 'http://localhost:8080'],
  ice_servers: 'stun:127.0.0.1:3478', tessera_room: {game: yard, code: 007}, max_pending: 8, handshake_timeout: 2s`))
	e := c.Listen[0].Endpoint
	expectEqual(t, e.Steam, SteamSettings{Carrier: WebRTC, SendRate: 32 << 10, SendBuffer: 64 << 10})
	expectEqual(t, e.WebRTC, WebRTCSettings{
		PublicAddress: "203.0.113.7:443", Origins: []string{"https://play.example.com", "http://localhost:8080"},
		ICEServers: []string{"stun:127.0.0.1:3478"}, TesseraRoom: TesseraRoom{"yard", "007"}, MaxPending: 8, HandshakeTimeout: 2 * time.Second,
	})
	expectEqual(t, len(c.Warnings), 0)
	expectPrintedSettingsReadBack(t, c)
}

func TestChangingOnlyTheTransportKeepsAConfigValid(t *testing.T) {
	const config = `upstream: {transport: %[1]s, address: '127.0.0.1:7777', checksum: true, nagle: 1ms, path: /relay}
listen: [{transport: %[1]s, address: ':7778', compression: range, send_rate: 32KiB/s, origins: '*'}]`
	for transport, want := range map[string][]string{
		ENet:   {"upstream.nagle", "upstream.path", "listen[0].send_rate", "listen[0].origins"},
		Steam:  {"upstream.path", "listen[0].origins"},
		WebRTC: {"upstream.nagle", "upstream.checksum", "listen[0].send_rate", "listen[0].compression"},
	} {
		var got []string
		for _, w := range mustParse(t, fmt.Sprintf(config, transport)).Warnings {
			got = append(got, w.Key)
		}
		expectEqual(t, got, want)
	}
}

func TestAKeyThatTransportsShareIsReadByTheOneInUse(t *testing.T) {
	for transport, want := range map[string]string{
		"a": "a", "b": "b", "c": "a; tls: has no effect: it is a setting of a or b, and the transport is c",
	} {
		var got []string
		with := func(name, key string) link.Transport {
			return link.Transport{Name: name, Keys: func(*link.Endpoint, link.Section) []keys.Key {
				return []keys.Key{{Name: key, Read: func(*keys.Node) { got = append(got, name) }}}
			}}
		}
		s := newSchema("")
		all := s.endpointKeys([]link.Transport{with("a", "tls"), with("b", "tls"), with("c", "mtu")}, new(link.Endpoint), hostAddress, link.Section{})
		keys.Section("", all...).Read(s.doc.Map("", map[string]string{"transport": transport, "address": "127.0.0.1:1", "tls": "true"}))
		for _, p := range problemsOf(append(s.doc.Problems(), s.unused...)) {
			got = append(got, p.Error())
		}
		expectEqual(t, strings.Join(got, "; "), want)
	}
}

func TestATransportsValueCanBeReadAlone(t *testing.T) {
	codec, err := ParseCompression(" Range ")
	expectEqual(t, fmt.Sprint(codec, " ", err), "range <nil>")
	rate, err := ParseSendRate("32KiB/s")
	expectEqual(t, fmt.Sprint(rate, " ", err), "32768 <nil>")
	_, err = ParseSendRate("1kB/s")
	expectEqual(t, fmt.Sprint(err), `"1kB/s" is out of range; expected 1KiB/s to 100MiB/s`)
}

func TestEverySettingOfALinkSurvivesInAnEndpoint(t *testing.T) {
	roundTrip := func(l link.Endpoint) bool { return reflect.DeepEqual(EndpointOf(l).Link(), l) }
	if err := quick.Check(roundTrip, &quick.Config{MaxCount: 20, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	c := mustParse(t, fmt.Sprintf(`upstream: {transport: webrtc, address: '127.0.0.1:7777', token: %[1]s}
listen: [{transport: webrtc, address: ':7778', token_secret: %[1]s}]`, testSecret))
	expectEqual(t, []string{c.Upstream.WebRTC.Token.Value, c.Listen[0].WebRTC.TokenSecret.Value}, []string{testSecret, testSecret})
	printed, err := c.YAML()
	if all := fmt.Sprintf("%s %+v", printed, c); err != nil || strings.Contains(all, testSecret) {
		t.Errorf("error %v in\n%s", err, all)
	}
	if _, err := Parse("printed", printed); err == nil || !strings.Contains(err.Error(), "token_secret: was hidden") {
		t.Errorf("the placeholder passed for a secret: %v", err)
	}
	if _, err := Parse("relay.yaml", []byte(withListener("token_secret: hunter2"))); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a short secret gave %v", err)
	}
}

func TestATURNPasswordIsNotPrinted(t *testing.T) {
	printed, err := mustParse(t, withListener("transport: webrtc, ice_servers: 'turn:ada:hunter2@127.0.0.1:3478'")).YAML()
	if err != nil || !strings.Contains(string(printed), "turn:ada:(hidden)@127.0.0.1:3478") {
		t.Errorf("error %v in\n%s", err, printed)
	}
}

func TestPathsStartFromTheConfigsFolder(t *testing.T) {
	c, err := loadFiles(t, map[string]string{
		"relay.yaml":  withListener("transport: webrtc, token_secret_file: join.secret"),
		"join.secret": testSecret + "\r\n",
	})
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, c.Listen[0].WebRTC.TokenSecret.Value, testSecret)
	expectPrintedSettingsReadBack(t, c)
}

func TestTransportRefusalsNameTheCause(t *testing.T) {
	for keys, want := range map[string]string{
		"carrier: steam":                                        "expected enet or webrtc",
		"send_rate: unlimited":                                  "is not a rate",
		"send_rate: 1kB/s":                                      "expected 1KiB/s to 100MiB/s",
		"nagle: 1s":                                             "out of range",
		"public_address: example.com":                           "not an IPv4 address",
		"origins: ['https://example.com/play']":                 "origins[0]: \"https://example.com/play\" is not an origin",
		"origins: example.com":                                  "is not an origin",
		"ice_servers: ['example.com:3478']":                     "not a STUN or TURN server",
		"tessera_room: {game: yard}":                            "code: is missing",
		"tls: {cert_file: empty}":                               "key_file: is missing",
		"tls: {cert_file: empty, key_file: key}":                "key: no such file",
		"token_secret_file: absent":                             "absent: no such file",
		"token_secret_file: empty":                              "too short",
		"token_secret_file: large":                              "larger than 4KiB",
		"token_secret_file: empty, token_secret: " + testSecret: "cannot be given together",
	} {
		_, err := loadFiles(t, map[string]string{
			"relay.yaml": withListener("transport: webrtc, " + keys), "empty": "\n", "large": strings.Repeat("x", 4<<10+1),
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", keys, err, want)
		}
	}
}

func TestCompressedFramesCanBeTurnedOff(t *testing.T) {
	c := mustParse(t, addresses+"game: {name: tessera, compressed_frames: false}")
	expectEqual(t, c.Game, Game{Name: "tessera", PlainParts: true})
	expectPrintedSettingsReadBack(t, c)
}

func TestTesserasKeysReachTheGame(t *testing.T) {
	game, settings, err := mustParse(t, addresses+"game: {name: tessera, quantized_body: true, compressed_frames: false}").Game.Build()
	expectEqual(t, err, nil)
	expectEqual(t, game, tessera.Game{QuantizedBody: true, PlainParts: true})
	expectEqual(t, string(settings), `{"QuantizedBody":true,"PlainParts":true}`)
}
