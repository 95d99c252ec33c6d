package keys

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

var (
	quantity = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)$`)
	rateUnit = regexp.MustCompile(`(?i)^([kmg]i?)?(b|bits?|bytes?)(/s|/sec|ps)$`)

	metres = map[string]float64{
		"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "metre": 1, "metres": 1, "meter": 1, "meters": 1,
	}
	radians = map[string]float64{
		"deg": degree, "degree": degree, "degrees": degree, "°": degree, "º": degree, "rad": 1,
	}
)

const (
	degree = math.Pi / 180
	// largestPlainSize is printed without a unit, as the sizes of datagrams are.
	largestPlainSize = 4096
)

// split separates a finite number from its unit.
func split(text, expected string) (number float64, unit string, err error) {
	if strings.Contains(text, ",") {
		return 0, "", errors.New("has a comma, which is ambiguous; write 1500 or 1.5")
	}
	parts := quantity.FindStringSubmatch(text)
	if parts == nil {
		return 0, "", errors.New("is not " + expected)
	}
	if number, err = strconv.ParseFloat(parts[1], 64); err != nil {
		return 0, "", errors.New("is too large")
	}
	return number, strings.ReplaceAll(parts[2], " ", ""), nil
}

func outOfRange(least, most any) error {
	return fmt.Errorf("is out of range; expected %v to %v", least, most)
}

func unitError(unit, expected string) error {
	if unit == "" {
		return errors.New("needs a unit; expected " + expected)
	}
	return errors.New("has an unknown unit; expected " + expected)
}

// Whole is a count, which may be followed by the name of what it counts.
func Whole[T int | uint32](things string, least, most T) Syntax[T] {
	expected := "a whole number of " + things
	return Syntax[T]{expected, func(text string) (T, error) {
		n, unit, err := split(text, expected)
		switch unit = Fold(unit); {
		case err != nil:
			return 0, err
		case n != math.Trunc(n), strings.Contains(text, "."), unit != "" && unit != things && unit+"s" != things:
			return 0, errors.New("is not " + expected)
		case n < float64(least) || n > float64(most):
			return 0, outOfRange(least, most)
		}
		return T(n), nil
	}, AsIs[T]}
}

// Factor is a number without a unit.
func Factor(least, most float64) Syntax[float32] {
	return Syntax[float32]{"a number", func(text string) (float32, error) {
		n, unit, err := split(text, "a number")
		switch {
		case err != nil:
			return 0, err
		case unit != "":
			return 0, errors.New("is not a number")
		case n < least || n > most:
			return 0, outOfRange(least, most)
		}
		return float32(n), nil
	}, AsIs[float32]}
}

// measure is a number with a unit, which only zero may go without.
func measure(expected string, units map[string]float64, least, most float64, format func(float32) any) Syntax[float32] {
	return Syntax[float32]{expected, func(text string) (float32, error) {
		n, unit, err := split(text, expected)
		if err != nil {
			return 0, err
		}
		scale, known := units[Fold(unit)]
		if !known && (unit != "" || n != 0) {
			return 0, unitError(unit, expected)
		}
		v := float32(n * scale)
		if v < float32(least) || v > float32(most) {
			return 0, outOfRange(format(float32(least)), format(float32(most)))
		}
		return v, nil
	}, format}
}

// inUnit writes v with the fewest decimals that read back as v.
func inUnit(v float32, unit string, scale float64) string {
	for decimals := 0; ; decimals++ {
		text := strconv.FormatFloat(float64(v)/scale, 'f', decimals, 64)
		if back, _ := strconv.ParseFloat(text, 64); float32(back*scale) == v || decimals == 60 {
			return text + unit
		}
	}
}

// Distance is in metres.
func Distance(least, most float64) Syntax[float32] {
	return measure("a distance in mm, cm, m or km", metres, least, most, func(v float32) any {
		if v < 1 {
			return inUnit(v, "mm", metres["mm"])
		}
		return inUnit(v, "m", 1)
	})
}

// Angle is in radians.
var Angle = measure("an angle in deg or rad", radians, 0, math.Pi, func(v float32) any { return inUnit(v, "deg", degree) })

// Frequency is in hertz.
var Frequency = measure("a frequency in Hz", map[string]float64{"hz": 1, "/s": 1}, 0.01, 1000,
	func(v float32) any { return inUnit(v, "Hz", 1) })

// formatBytes uses a larger unit only where it is exact.
func formatBytes(n int) string {
	for _, u := range []struct {
		name  string
		bytes int
	}{{"GB", humanize.GByte}, {"MB", humanize.MByte}, {"kB", humanize.KByte}, {"GiB", humanize.GiByte}, {"MiB", humanize.MiByte}, {"KiB", humanize.KiByte}} {
		if n%u.bytes == 0 {
			return strconv.Itoa(n/u.bytes) + u.name
		}
	}
	return strconv.Itoa(n) + "B"
}

// Size is a number of bytes.
func Size(least, most int) Syntax[int] {
	const expected = "a number of bytes, such as 1100 or 4MiB"
	return Syntax[int]{expected, func(text string) (int, error) {
		n, unit, err := split(text, expected)
		if err != nil {
			return 0, err
		}
		if Fold(unit) == "bytes" {
			unit = ""
		}
		scale, err := humanize.ParseBytes("1 " + unit)
		if err != nil {
			return 0, unitError(unit, expected)
		}
		if n = math.Round(n * float64(scale)); n < float64(least) || n > float64(most) {
			return 0, outOfRange(formatBytes(least), formatBytes(most))
		}
		return int(n), nil
	}, func(n int) any {
		if n <= largestPlainSize {
			return n
		}
		return formatBytes(n)
	}}
}

const expectedRate = "a rate such as 64kB/s or 512kbit/s"

// Rate is in bytes a second.
func Rate(least, most int) Syntax[int] {
	format := func(n int) any { return formatBytes(n) + "/s" }
	return Syntax[int]{expectedRate, func(text string) (int, error) {
		bytes, err := parseRate(text)
		if err == nil && (bytes < float64(least) || bytes > float64(most)) {
			return 0, outOfRange(format(least), format(most))
		}
		return int(bytes), err
	}, format}
}

func parseRate(text string) (float64, error) {
	n, unit, err := split(text, expectedRate)
	if err != nil {
		return 0, err
	}
	parts := rateUnit.FindStringSubmatch(unit)
	if parts == nil {
		return 0, unitError(unit, expectedRate)
	}
	prefix, counted, per := parts[1], parts[2], parts[3]
	scale, err := humanize.ParseBytes("1 " + prefix + "B")
	if err != nil {
		return 0, unitError(unit, expectedRate)
	}
	bytes := n * float64(scale)
	switch {
	case strings.HasPrefix(Fold(counted), "bit"), counted+per == "bps":
		bytes /= 8
	case counted == "b", counted+per == "BPS":
		return 0, fmt.Errorf("could be bits or bytes; write %[1]v%[2]sB/s or %[1]v%[2]sbit/s", n, prefix)
	}
	return math.Round(bytes), nil
}

// Duration is a time with its unit.
func Duration(least, most time.Duration) Syntax[time.Duration] {
	const expected = "a time such as 3s or 500ms"
	return Syntax[time.Duration]{expected, func(text string) (time.Duration, error) {
		_, unit, err := split(text, expected)
		if err != nil {
			return 0, err
		}
		d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil {
			return 0, unitError(unit, expected)
		}
		if d < least || d > most {
			return 0, outOfRange(least, most)
		}
		return d, nil
	}, func(d time.Duration) any { return d.String() }}
}
