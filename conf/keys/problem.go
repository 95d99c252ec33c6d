package keys

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one thing wrong with a config. See conf.Problem, which is the error.
type Problem struct {
	Source  string
	Line    int
	Key     string
	Message string
}

// report collects the problems of one config.
type report []Problem

// Fold lets Packet-Bytes stand for packet_bytes.
func Fold(word string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "-", "_")
}

// nearest returns the known word that word may be a slip for, or "".
func nearest(word string, known []string) string {
	best, least := "", 2+len(word)/4
	for _, k := range known {
		d := levenshtein.ComputeDistance(word, k)
		if len(word) > 2 && (strings.HasPrefix(k, word) || strings.HasPrefix(word, k)) {
			d = min(d, 1)
		}
		if d < least {
			best, least = k, d
		}
	}
	return best
}

// suggest says what to write in place of an unknown word.
func suggest(word string, known []string) string {
	if near := nearest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "expected " + Alternatives(known)
}

// Alternatives lists words as in "a, b or c".
func Alternatives(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// Printable escapes what a terminal would act on.
func Printable(text string) string {
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
