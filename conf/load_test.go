package conf

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"snaprelay/policy"
	"snaprelay/shaping"
	"snaprelay/world"
)

// addresses is the two lines that every config needs.
const addresses = "upstream: {address: '127.0.0.1:7777'}\nlisten: [{address: '0.0.0.0:7778'}]\n"

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("relay.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func mustRead(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expectEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func stockENet(address string) Endpoint {
	e := DefaultEndpoint()
	e.Transport, e.Address, e.Compression = "enet", address, "none"
	return e
}

func tunedENet(address string, mtu int) Endpoint {
	e := stockENet(address)
	e.Compression, e.Checksum, e.MTU = "range", true, mtu
	return e
}

func version1() *Config {
	owned := world.DefaultTreatment()
	owned.Owned = true
	return &Config{
		Game:     Game{Name: "tessera", QuantizedBody: true},
		Upstream: tunedENet("127.0.0.1:7777", 1400),
		Listen: []Listener{{
			Endpoint: stockENet("0.0.0.0:7778"),
			Output:   "native",
			Shaping:  shaping.Settings{Rate: 200_000, PacketBytes: 1000},
			Policy: policy.Settings{
				Preset: "smooth", Radius: 60,
				Tolerance: world.Deviation{Position: 0.002, Rotation: 0.25 * math.Pi / 180},
				Rules: []policy.Rule{{
					Match:     policy.Match{Prefab: "Crate*", Class: "spawned"},
					Treatment: world.Treatment{Format: "quantized_body", Priority: 2, Interval: 6, Strategy: "auto", MaxGap: 300 * time.Millisecond},
				}, {
					Match:     policy.Match{IDs: &policy.IDRange{First: 100, Last: 199}, Kind: "predicted"},
					Treatment: owned,
				}},
			},
		}, {
			Endpoint: tunedENet("127.0.0.1:7779", 1200),
			Output:   "native",
			Shaping:  shaping.Settings{Rate: 64_000, PacketBytes: 1000},
			Policy:   policy.Settings{Preset: "smooth"},
		}},
		Limits: Limits{
			Players: 32, MessageBytes: 1 << 20, EarlyBytes: 64 << 10, QueueBytes: 8 << 20, Objects: 5000,
			ConnectTimeout: 1500 * time.Millisecond, CloseTimeout: 2 * time.Second,
			PlayersPerAddress: 128, ConnectionRate: 50, UpstreamRate: 1 << 20, DrainTimeout: 20 * time.Second,
			TotalQueueBytes: 256 << 20,
		},
		Log: Log{Level: "debug"},
	}
}

func TestVersion1KeepsItsMeaningHoweverItIsSaved(t *testing.T) {
	clean := mustRead(t, "testdata/version1.yaml")
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"clean":            clean,
		"CRLF":             crlf,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"Latin-1 comment":  "# caf\xe9\n" + clean,
		"no last newline":  strings.TrimSpace(clean),
		"trailing blanks":  strings.ReplaceAll(clean, "\n", " \t\n"),
		"no-break spaces":  strings.ReplaceAll(clean, " ", "\u00a0"),
		"document markers": "%YAML 1.2\n---\n" + clean + "...\n",
		"upper case":       strings.NewReplacer("CRATE", "Crate").Replace(strings.ToUpper(clean)),
		"hyphens":          strings.ReplaceAll(clean, "_", "-"),
	} {
		t.Run(name, func(t *testing.T) { expectEqual(t, mustParse(t, text), version1()) })
	}
}

func TestDefaults(t *testing.T) {
	expectEqual(t, mustParse(t, addresses), &Config{
		Game:     Game{Name: "none"},
		Upstream: stockENet("127.0.0.1:7777"),
		Listen: []Listener{{
			Endpoint: stockENet("0.0.0.0:7778"),
			Output:   "native",
			Shaping:  shaping.Settings{PacketBytes: 1100},
			Policy:   policy.Defaults(),
		}},
		Limits: DefaultLimits(),
		Log:    Log{Level: "info"},
	})
}

func TestShortFormsAndAliases(t *testing.T) {
	c := mustParse(t, `
game: tessera
upstream: {address: "Host.Example:7777"}
listen:
  address: ":7777"
policy:
  rules:
    - &slow
      match: {prefab: 007}
      interval: 010
    - <<: *slow
      match: {ids: 0x10..0x20}
`)
	expectEqual(t, c.Game.Name, "tessera")
	expectEqual(t, c.Upstream.Address, "host.example:7777")
	expectEqual(t, c.Listen[0].Address, "0.0.0.0:7777")
	slow := world.DefaultTreatment()
	slow.Interval = 10
	expectEqual(t, c.Listen[0].Policy.Rules, []policy.Rule{
		{Match: policy.Match{Prefab: "007"}, Treatment: slow},
		{Match: policy.Match{IDs: &policy.IDRange{First: 16, Last: 32}}, Treatment: slow},
	})
}

func TestOverridesReplaceTheFile(t *testing.T) {
	got, err := Load("testdata/version1.yaml", Overrides{
		Game: "None", Upstream: "127.0.0.1:1", Listen: "127.0.0.1:2", Rate: "34 kB/s", LogLevel: "warn",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := version1()
	want.Game.Name, want.Upstream.Address, want.Listen[0].Address, want.Log.Level = "none", "127.0.0.1:1", "127.0.0.1:2", "warn"
	want.Listen[0].Shaping.Rate, want.Listen[1].Shaping.Rate = 34_000, 34_000
	got.Warnings = nil
	expectEqual(t, got, want)
}

func TestOverridesNeedNoFile(t *testing.T) {
	got, err := Load("", Overrides{Upstream: "127.0.0.1:7777", Listen: "0.0.0.0:7778"})
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, got, mustParse(t, addresses))
}

func TestLoadNamesWhatItCannotRead(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "absent.yaml")} {
		if _, err := Load(path, Overrides{}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSettingsWithoutEffectWarn(t *testing.T) {
	c := mustParse(t, addresses+"game: {quantized_body: true}\npolicy:\n  rules:\n    - match: {}\n    - match: {ids: 1}\n")
	var got []string
	for _, w := range c.Warnings {
		got = append(got, w.Error())
	}
	expectEqual(t, got, []string{
		"relay.yaml:3: game.quantized_body: has no effect unless game.name is tessera",
		"relay.yaml:4: policy: has no effect while game.name is none",
		"relay.yaml:7: policy.rules[1]: is never reached: the rule before it matches every object",
	})
}
