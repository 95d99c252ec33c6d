//go:build !js

package fields

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"

	"snaprelay/conf/keys"
)

// IfWritten is a key whose setting stays nil when it is absent.
func IfWritten[T any](setting **T, bind func(*T) keys.Key) keys.Key {
	v := cmp.Or(*setting, new(T))
	k := bind(v)
	read := k.Read
	k.Read = func(n *keys.Node) {
		*setting = v
		read(n)
	}
	return k.ShownIf(*setting != nil)
}

const expectedRatio = "a number or a fraction such as 1/16"

// Ratio is a number or a fraction.
var Ratio = keys.Syntax[float64]{Expected: expectedRatio, Parse: func(text string) (float64, error) {
	above, below, isFraction := strings.Cut(text, "/")
	if !isFraction {
		below = "1"
	}
	a, errAbove := strconv.ParseFloat(strings.TrimSpace(above), 64)
	b, errBelow := strconv.ParseFloat(strings.TrimSpace(below), 64)
	if errAbove != nil || errBelow != nil || math.IsNaN(a/b) || math.IsInf(a/b, 0) {
		return 0, errors.New("is not " + expectedRatio)
	}
	return a / b, nil
}, Format: keys.AsIs[float64]}

// NonZeroRatio is a Ratio other than zero.
var NonZeroRatio = keys.Syntax[float64]{Expected: expectedRatio, Parse: func(text string) (float64, error) {
	v, err := Ratio.Parse(text)
	if err == nil && v == 0 {
		err = errors.New("cannot be zero")
	}
	return v, err
}, Format: keys.AsIs[float64]}

var fullTurn = keys.Syntax[float64]{Expected: "the value of a full turn, or radians", Parse: func(text string) (float64, error) {
	if keys.Fold(text) == "radians" {
		return 2 * math.Pi, nil
	}
	v, err := NonZeroRatio.Parse(text)
	if err != nil {
		err = errors.New("is not the value of a full turn, such as 360, 65536 or radians")
	}
	return v, err
}, Format: keys.AsIs[float64]}

var constant = keys.Syntax[int64]{Expected: "a whole number such as 4 or 0x1F", Parse: func(text string) (int64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	v, err := keys.ParseUint(digits)
	if err != nil || v > math.MaxInt64 {
		return 0, errors.New("is not a whole number of up to 63 bits, such as 4 or 0x1F")
	}
	if negative {
		return -int64(v), nil
	}
	return int64(v), nil
}, Format: keys.AsIs[int64]}

var someBits = keys.Syntax[uint64]{Expected: "some bits such as 0x03", Parse: func(text string) (uint64, error) {
	v, err := keys.ParseUint(text)
	if err != nil || v == 0 {
		return 0, errors.New("is not a number with a bit set, such as 0x03")
	}
	return v, nil
}, Format: keys.AsIs[uint64]}
