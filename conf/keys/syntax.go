package keys

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Syntax is one way to write a value. The errors of Parse continue a sentence
// that starts with the text, and Parse reads whatever Format returns.
type Syntax[T any] struct {
	Expected string
	Parse    func(string) (T, error)
	Format   func(T) any
}

// AsIs is the Format of a value that YAML prints as it is read.
func AsIs[T any](v T) any { return v }

// ParseAlone reads a value that is not in a file.
func (s Syntax[T]) ParseAlone(text string) (T, error) {
	v, err := s.Parse(strings.TrimSpace(text))
	if err != nil {
		err = fmt.Errorf("%q %w", text, err)
	}
	return v, err
}

// OrZero adds a word for the setting's zero value, and others that are read as that word.
func (s Syntax[T]) OrZero(word string, synonyms ...string) Syntax[T] {
	var zero T
	return Syntax[T]{
		Expected: s.Expected + ", or " + word,
		Parse: func(text string) (T, error) {
			if Fold(text) == word || slices.Contains(synonyms, Fold(text)) {
				return zero, nil
			}
			v, err := s.Parse(text)
			if err != nil {
				err = fmt.Errorf("%w (or write %s)", err, word)
			}
			return v, err
		},
		Format: func(v T) any {
			if any(v) == any(zero) {
				return word
			}
			return s.Format(v)
		},
	}
}

// OneOf is one of some words, in any case.
func OneOf(words ...string) Syntax[string] {
	return Syntax[string]{Alternatives(words), func(text string) (string, error) {
		if word := Fold(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", errors.New("is unknown; " + suggest(Fold(text), words))
	}, AsIs[string]}
}

// Boolean also takes yes, no, on and off.
var Boolean = Syntax[bool]{"true or false", func(text string) (bool, error) {
	switch Fold(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("is neither true nor false")
}, AsIs[bool]}

// FreeText is any visible text. The advice is for one who leaves it empty.
func FreeText(expected, advice string) Syntax[string] {
	return Syntax[string]{expected, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("is empty; " + advice)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
			return "", errors.New("holds an invisible character")
		}
		return text, nil
	}, Quoted}
}

// Quoted is the Format of text that YAML must not take for anything else.
func Quoted(text string) any { return quoted(text) }

type quoted string

func (q quoted) MarshalYAML() ([]byte, error) { return []byte(strconv.QuoteToGraphic(string(q))), nil }

// ParseUint reads decimal or hexadecimal. A leading zero does not mean octal.
func ParseUint(text string) (uint64, error) {
	if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}
