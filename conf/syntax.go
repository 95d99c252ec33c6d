package conf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"snaprelay/policy"
	"snaprelay/world"
)

// syntax is one way to write a value. The errors of parse continue a sentence
// that starts with the text, and parse reads whatever format returns.
type syntax[T any] struct {
	expected string
	parse    func(string) (T, error)
	format   func(T) any
}

func asIs[T any](v T) any { return v }

// parseAlone reads a value that is not in a file.
func (s syntax[T]) parseAlone(text string) (T, error) {
	v, err := s.parse(strings.TrimSpace(text))
	if err != nil {
		err = fmt.Errorf("%q %w", text, err)
	}
	return v, err
}

// orZero adds a word for the setting's zero value, and others that are read as that word.
func (s syntax[T]) orZero(word string, synonyms ...string) syntax[T] {
	var zero T
	return syntax[T]{
		expected: s.expected + ", or " + word,
		parse: func(text string) (T, error) {
			if fold(text) == word || slices.Contains(synonyms, fold(text)) {
				return zero, nil
			}
			v, err := s.parse(text)
			if err != nil {
				err = fmt.Errorf("%w (or write %s)", err, word)
			}
			return v, err
		},
		format: func(v T) any {
			if any(v) == any(zero) {
				return word
			}
			return s.format(v)
		},
	}
}

func oneOf(words ...string) syntax[string] {
	return syntax[string]{alternatives(words), func(text string) (string, error) {
		if word := fold(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", errors.New("is unknown; " + suggest(fold(text), words))
	}, asIs[string]}
}

var boolean = syntax[bool]{"true or false", func(text string) (bool, error) {
	switch fold(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("is neither true nor false")
}, asIs[bool]}

// negated is a key that is true when its setting is false.
var negated = syntax[bool]{boolean.expected, func(text string) (bool, error) {
	v, err := boolean.parse(text)
	return !v, err
}, func(v bool) any { return !v }}

var version = syntax[int]{"the number of the config format", func(text string) (int, error) {
	if v, err := strconv.ParseFloat(text, 64); err != nil || v != formatVersion {
		return 0, fmt.Errorf("is not supported; this relay reads version %d", formatVersion)
	}
	return formatVersion, nil
}, asIs[int]}

var exact = syntax[world.Deviation]{expected: "exact", parse: func(text string) (world.Deviation, error) {
	if fold(text) != "exact" {
		return world.Deviation{}, errors.New("is not a tolerance; write exact, or {position: 1mm, rotation: 0.5deg}")
	}
	return world.Deviation{}, nil
}}

var pattern = freeText(`a name or a pattern such as "Crate*"`, `"*" matches every prefab`)

// freeText is any visible text. The advice is for one who leaves it empty.
func freeText(expected, advice string) syntax[string] {
	return syntax[string]{expected, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("is empty; " + advice)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
			return "", errors.New("holds an invisible character")
		}
		return text, nil
	}, func(text string) any { return quoted(text) }}
}

// quoted is text that YAML must not take for anything else.
type quoted string

func (q quoted) MarshalYAML() ([]byte, error) { return []byte(strconv.QuoteToGraphic(string(q))), nil }

var rangeMarks = strings.NewReplacer("..", "-", "–", "-", " ", "")

var idRange = syntax[*policy.IDRange]{"an id or a range such as 100-199", func(text string) (*policy.IDRange, error) {
	first, last, isRange := strings.Cut(rangeMarks.Replace(text), "-")
	if !isRange {
		last = first
	}
	from, errFrom := parseID(first)
	to, errTo := parseID(last)
	switch {
	case errFrom != nil || errTo != nil || !isRange && strings.Contains(text, " "):
		return nil, errors.New("is not an id or a range such as 100-199")
	case from > to:
		return nil, errors.New("ends before it starts")
	}
	return &policy.IDRange{First: from, Last: to}, nil
}, func(r *policy.IDRange) any { return fmt.Sprintf("%d-%d", r.First, r.Last) }}

// parseID reads decimal or hexadecimal. A leading zero does not mean octal.
func parseID(text string) (uint64, error) {
	if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}
