package conf

import (
	"fmt"
	"strings"

	"snaprelay/conf/keys"
	"snaprelay/world"
)

const minRate, maxRate = 1_000, 1_000_000_000

var rate = keys.Rate(minRate, maxRate).OrZero("none", "unlimited")

var positionTolerance = keys.Distance(0, 100)

// ParseRate reads a rate as shaping.rate does, and returns bytes a second. Zero is unlimited.
func ParseRate(text string) (int, error) { return rate.ParseAlone(text) }

// ParseTolerance reads "exact", or a distance and an angle with a slash between, such as 1mm/0.5deg.
func ParseTolerance(text string) (t world.Deviation, err error) {
	if keys.Fold(text) == "exact" {
		return t, nil
	}
	position, rotation, both := strings.Cut(text, "/")
	if !both {
		return t, fmt.Errorf("%q is not a tolerance; write exact, or 1mm/0.5deg", text)
	}
	if t.Position, err = positionTolerance.ParseAlone(position); err == nil {
		t.Rotation, err = keys.Angle.ParseAlone(rotation)
	}
	return t, err
}
