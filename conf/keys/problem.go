package keys

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/hashicorp/go-multierror"
)

// Problem is one thing wrong with a config.
type Problem struct {
	Source  string // the file, or the flag and variable of an override
	Line    int    // zero where there is none
	Key     string // such as listen[0].shaping.rate; empty for the file as a whole
	Message string
}

func (p Problem) Error() string {
	where := p.Source
	if p.Line > 0 {
		where += ":" + strconv.Itoa(p.Line)
	}
	parts := slices.DeleteFunc([]string{where, p.Key, p.Message}, func(s string) bool { return s == "" })
	return strings.Join(parts, ": ")
}

// report collects the problems of one config.
type report []Problem

const maxProblemsShown = 100

func (r report) err() error {
	slices.SortStableFunc(r, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	all := &multierror.Error{ErrorFormat: oneToALine}
	for _, p := range r {
		all = multierror.Append(all, p)
	}
	return all.ErrorOrNil()
}

func oneToALine(errs []error) string {
	var lines []string
	for i, err := range errs {
		if i == maxProblemsShown {
			lines = append(lines, fmt.Sprintf("and %d more", len(errs)-i))
			break
		}
		lines = append(lines, err.Error())
	}
	return strings.Join(lines, "\n")
}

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
