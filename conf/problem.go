package conf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-multierror"

	"snaprelay/conf/keys"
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

func problemsOf(found []keys.Problem) (problems []Problem) {
	for _, p := range found {
		problems = append(problems, Problem(p))
	}
	return problems
}

const maxProblemsShown = 100

// err lists the config's problems by line, or is nil.
func (s *schema) err() error {
	problems := problemsOf(s.doc.Problems())
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	all := &multierror.Error{ErrorFormat: oneToALine}
	for _, p := range problems {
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
