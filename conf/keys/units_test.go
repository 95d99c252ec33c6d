package keys

import (
	"math"
	"strings"
	"testing"
	"time"
)

func expectValues[T comparable](t *testing.T, s Syntax[T], good map[string]T, bad map[string]string) {
	t.Helper()
	for text, want := range good {
		if got, err := s.Parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range bad {
		if got, err := s.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestRates(t *testing.T) {
	expectValues(t, Rate(1_000, 1_000_000_000).OrZero("none", "unlimited"), map[string]int{
		"64kB/s": 64_000, "64 KB/s": 64_000, "64 kB / s": 64_000, "64KBps": 64_000, "64 kbytes/sec": 64_000,
		"256KiB/s": 262_144, "1.5MB/s": 1_500_000, "34000B/s": 34_000,
		"512kbit/s": 64_000, "512 kbps": 64_000, "2Mbps": 250_000, "Unlimited": 0,
	}, map[string]string{
		"64kb/s": "bits or bytes", "64Mb/s": "bits or bytes", "64KBPS": "bits or bytes",
		"64000": "needs a unit", "0": "write none", "64kB": "unknown unit", "1,5MB/s": "comma",
		"0kB/s": "out of range", "-5kB/s": "out of range", "1e300GB/s": "out of range", "1e999B/s": "too large",
		"NaN": "not a rate", "inf kB/s": "not a rate",
	})
}

func TestSizes(t *testing.T) {
	expectValues(t, Size(256, 1<<30),
		map[string]int{"1100": 1100, "1100 bytes": 1100, "4MiB": 4 << 20, "4 mb": 4_000_000, "1.5KiB": 1536},
		map[string]string{"1,100": "comma", "255": "out of range", "4 Mbit": "unknown unit", "1 100": "unknown unit"})
}

func TestDistancesAnglesAndTimes(t *testing.T) {
	expectValues(t, Distance(0, 1000),
		map[string]float32{"60m": 60, "60 Metres": 60, "1mm": 0.001, ".5 cm": 0.005, "1km": 1000, "0": 0},
		map[string]string{"60": "needs a unit", "60ft": "unknown unit", "-1m": "out of range", "1e99m": "out of range"})
	expectValues(t, Angle,
		map[string]float32{"0.5°": math.Pi / 360, "0.5 deg": math.Pi / 360, "180 Degrees": math.Pi, "1rad": 1},
		map[string]string{"0.5": "needs a unit", "0,5°": "comma", "181deg": "0deg to 180deg"})
	expectValues(t, Duration(time.Millisecond, time.Hour),
		map[string]time.Duration{"3 s": 3 * time.Second, "500MS": 500 * time.Millisecond, "1m30s": 90 * time.Second},
		map[string]string{"3": "needs a unit", "2h": "out of range"})
}
