package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"snaprelay/games/catalog"
	"snaprelay/games/draft"
)

// inferrer returns the reader for a game that is not known, under the name of the game that its drafts use.
func inferrer() drafter {
	for _, e := range catalog.All() {
		if i, ok := e.(interface{ Inferrer() draft.Inferrer }); ok {
			return drafter{e.Name(), draft.Drafter{NewReader: func() draft.Reader { return i.Inferrer() }}}
		}
	}
	return drafter{}
}

// inferred returns the draft for an unknown game if it passes every check and beats the lossless path. Otherwise it notes why not, and returns nil.
func (t trials) inferred(reader draft.Inferrer, lossless Trial) (*attempt, error) {
	findings, found := reader.Findings()
	what := cmp.Or(strings.Join(findings, "; "), "the host sent nothing")
	if !found {
		t.note("no %s was inferred: %s", t.game.name, what)
		return nil, nil
	}
	t.inferring = true
	s := &sifter{trials: t, reader: reader}
	a := s.attempt(nil)
	faults := a.faults()
	if a.unfit == nil && a.trial.estimated() {
		faults[readable] = ""
	}
	why := cmp.Or(faults[readable], a.trial.NoEstimate, faults[byFrames], faults[byNative])
	if why == "" && lossless.estimated() && a.cost() >= lossless.Estimate.Frames {
		why = fmt.Sprintf("frames would cost %s with it, and the lossless path costs %s", rate(a.cost()), rate(lossless.Estimate.Frames))
	}
	if why != "" {
		t.note("%s, but the draft has no %s, since %s", what, t.game.name, why)
		return nil, s.err
	}
	t.note("a %s was inferred: %s", t.game.name, what)
	t.report.Game = t.game.name
	return a, s.err
}

func (t trials) note(format string, args ...any) {
	t.report.Notes = append(t.report.Notes, fmt.Sprintf(format, args...))
}
