package conf

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
)

// unlessZero is a value that is printed only when it is set.
func unlessZero[T comparable](name string, setting *T, s syntax[T]) key {
	var zero T
	return value(name, setting, s).shownIf(*setting != zero)
}

// ifWritten is a key whose setting stays nil when it is absent.
func ifWritten[T any](setting **T, bind func(*T) key) key {
	v := cmp.Or(*setting, new(T))
	k := bind(v)
	read := k.read
	k.read = func(n *node) {
		*setting = v
		read(n)
	}
	return k.shownIf(*setting != nil)
}

const expectedRatio = "a number or a fraction such as 1/16"

var ratio = syntax[float64]{expectedRatio, func(text string) (float64, error) {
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
}, asIs[float64]}

var nonZeroRatio = syntax[float64]{expectedRatio, func(text string) (float64, error) {
	v, err := ratio.parse(text)
	if err == nil && v == 0 {
		err = errors.New("cannot be zero")
	}
	return v, err
}, asIs[float64]}

var fullTurn = syntax[float64]{"the value of a full turn, or radians", func(text string) (float64, error) {
	if fold(text) == "radians" {
		return 2 * math.Pi, nil
	}
	v, err := nonZeroRatio.parse(text)
	if err != nil {
		err = errors.New("is not the value of a full turn, such as 360, 65536 or radians")
	}
	return v, err
}, asIs[float64]}

var constant = syntax[int64]{"a whole number such as 4 or 0x1F", func(text string) (int64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	v, err := parseID(digits)
	if err != nil || v > math.MaxInt64 {
		return 0, errors.New("is not a whole number of up to 63 bits, such as 4 or 0x1F")
	}
	if negative {
		return -int64(v), nil
	}
	return int64(v), nil
}, asIs[int64]}

var channelNumber = syntax[uint8]{"a channel's number", func(text string) (uint8, error) {
	v, err := strconv.ParseUint(text, 10, 8)
	if err != nil || v == math.MaxUint8 {
		return 0, errors.New("is not a channel; expected 0 to 254")
	}
	return uint8(v), nil
}, asIs[uint8]}
