package conf

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"snaprelay/conf/keys"
)

// expectPrintedSettingsReadBack checks that what `relay check` prints is the same config.
func expectPrintedSettingsReadBack(t *testing.T, c *Config) {
	t.Helper()
	printed, err := c.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(printed), keys.Hidden) {
		return
	}
	again, err := Parse("printed", printed)
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	mixed := slices.ContainsFunc(c.Listen, func(l Listener) bool { return l.Output != c.Listen[0].Output })
	if len(c.Warnings) > 0 || mixed { // settings without effect are not printed
		reprinted, _ := again.YAML()
		expectEqual(t, string(reprinted), string(printed))
		return
	}
	if !reflect.DeepEqual(inForce(again), inForce(c)) {
		t.Fatalf("\n got %+v\nwant %+v\n%s", again, c, printed)
	}
}

// inForce fills in what the presets supply.
func inForce(c *Config) Config {
	filled := *c
	filled.Listen = slices.Clone(c.Listen)
	for i := range filled.Listen {
		l := &filled.Listen[i]
		l.Shaping, l.Policy.Stages, l.Policy.Rules = l.Shaping.InForce(l.Policy.Preset), l.Policy.InForce(), slices.Clone(l.Policy.Rules)
		for j := range l.Policy.Rules {
			t := &l.Policy.Rules[j].Treatment
			t.Divisor = max(t.Divisor, 1)
		}
	}
	return filled
}

func expectConfigOrProblems(t *testing.T, data []byte) {
	t.Helper()
	c, err := Parse("relay.yaml", data)
	if err == nil {
		expectPrintedSettingsReadBack(t, c)
	} else if p, ok := errors.AsType[Problem](err); !ok || p.Source != "relay.yaml" || c != nil {
		t.Fatalf("%q gave %v and %#v", data, c, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range []string{"minimal.yaml", "tessera.yaml", "transports.yaml", "frames.yaml", "testdata/version1.yaml"} {
		f.Add([]byte(mustRead(f, path)))
	}
	f.Add([]byte("a: &a {b: [1, ~]}\n? c\n: {<<: [*a], d: !t x}\ne: |\n  f\n---\n"))
	f.Fuzz(expectConfigOrProblems)
}

func TestDamagedFilesGiveAConfigOrProblems(t *testing.T) {
	const marks = "&*!|>?:-,[]{}#'\"%<\t\n 0.~"
	random := rand.New(rand.NewPCG(1, 2))
	clean := mustRead(t, "testdata/version1.yaml")
	for range 300 {
		data := []byte(clean)
		for range 1 + random.IntN(3) {
			at := random.IntN(len(data) - 4)
			data = slices.Replace(data, at, at+random.IntN(4), marks[random.IntN(len(marks))])
		}
		expectConfigOrProblems(t, data)
	}
}

func TestAnyValidSettingsSurvivePrinting(t *testing.T) {
	const letters = `ab*?:#-'"\{[, é`
	random := rand.New(rand.NewPCG(3, 4))
	between := func(least, most float64) float64 { return least * math.Pow(most/least, random.Float64()) }
	for range 200 {
		prefab := []rune(letters)
		random.Shuffle(len(prefab), func(i, j int) { prefab[i], prefab[j] = prefab[j], prefab[i] })
		rate, first := int(between(minRate, maxRate)), random.Uint64()/2
		c := mustParse(t, addresses+fmt.Sprintf(`game: tessera
shaping: {rate: %dB/s}
limits: {queue_bytes: %.0f, close_timeout: %.0fms}
policy:
  radius: %gm
  tolerance: {position: %gmm, rotation: %grad}
  rules: [{match: {prefab: %q, ids: %d-%d}, priority: %g}]`,
			rate, between(1<<10, 1<<30), between(10, 1e5), between(0.001, 1e6), between(1e-6, 1e5), between(1e-9, 3),
			strings.TrimSpace(string(prefab[:2+random.IntN(6)])), first, first*2, between(0.001, 1000)))
		expectEqual(t, c.Listen[0].Shaping.Rate, rate)
		expectPrintedSettingsReadBack(t, c)
	}
}
