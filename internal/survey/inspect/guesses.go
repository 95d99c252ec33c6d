package inspect

import (
	"fmt"
	"maps"
	"slices"

	"snaprelay/conf"
	"snaprelay/games/draft"
)

// maxAttempts bounds the drafts that are tried in search of the guesses that fail.
const maxAttempts = 48

// The checks of a draft.
const (
	readable = iota
	byNative
	byFrames
	checks
)

// attempt is a draft, with what came of it.
type attempt struct {
	text    string
	guesses []string
	leftOut map[string]string
	trial   Trial
	unfit   error // why it is no config
}

// faults are empty for the checks that it passes.
func (a *attempt) faults() (faults [checks]string) {
	switch fit := a.trial.Fit; {
	case a.unfit != nil:
		faults[readable] = "a config cannot say it: " + a.unfit.Error()
	case fit != nil && len(fit.First) > 0:
		faults[readable] = fmt.Sprintf("%d message(s) did not match: %s", fit.Mismatched.Messages, fit.First[0].Problem)
	}
	if d := a.trial.Differences; d.Native != "" {
		faults[byNative] = "in a replay with output: native, " + d.Native
	}
	if d := a.trial.Differences; d.Frames != "" {
		faults[byFrames] = "in a replay with frames, " + d.Frames
	}
	return faults
}

// cost is that of frames, or zero if it is not known.
func (a *attempt) cost() int { return a.trial.Estimate.Frames }

// Costs that differ by one part in sameCost are the same path, with other timing: the relay itself sends sparse state without loss.
const sameCost = 100

// sifter finds the guesses of a draft that hold up.
type sifter struct {
	trials
	reader   draft.Reader
	attempts int
	err      error
}

// sift returns the draft without the guesses that fail a check, or that make frames dearer than the lossless path,
// whose cost is zero if it is not known.
func (t trials) sift(reader draft.Reader, lossless int) (*attempt, error) {
	s := &sifter{trials: t, reader: reader}
	best := s.attempt(nil)
	if len(best.guesses) == 0 {
		return best, s.err
	}
	if best.faults() != [checks]string{} {
		bare := s.attempt(leaving(nil, "too many other guesses failed for it to be checked", best.guesses...))
		best = s.admit(bare, best.guesses, bare.faults())
	}
	for _, guess := range slices.Backward(best.guesses) {
		if lossless == 0 || best.cost() <= lossless+lossless/sameCost || s.attempts >= maxAttempts {
			break
		}
		if best.leftOut[guess] == "" {
			why := fmt.Sprintf("frames would cost %s with it, and the lossless path costs %s", rate(best.cost()), rate(lossless))
			if without := s.attempt(leaving(best.leftOut, why, guess)); without.cost() > 0 && without.cost() < best.cost() {
				best = without
			}
		}
	}
	return best, s.err
}

// admit adds to a draft those of some guesses that pass, trying halves where the whole fails. No guess is blamed for a fault of the bare draft.
func (s *sifter) admit(to *attempt, guesses []string, excused [checks]string) *attempt {
	if s.attempts >= maxAttempts {
		return to
	}
	with := s.attempt(leaving(to.leftOut, "", guesses...))
	for check, fault := range with.faults() {
		switch half := len(guesses) / 2; {
		case fault == "" || excused[check] != "" && with.unfit == nil:
		case half > 0:
			return s.admit(s.admit(to, guesses[:half], excused), guesses[half:], excused)
		default:
			without := *to
			without.leftOut = leaving(to.leftOut, printable(fault), guesses...)
			without.text, _ = draftConfig(s.header, s.game.name, s.reader, draft.Sheet{LeftOut: without.leftOut})
			return &without
		}
	}
	return with
}

// leaving returns a copy in which some guesses are left out for a reason, or with none are put back.
func leaving(leftOut map[string]string, why string, guesses ...string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, leftOut)
	for _, guess := range guesses {
		if changed[guess] = why; why == "" {
			delete(changed, guess)
		}
	}
	return changed
}

func (s *sifter) attempt(leftOut map[string]string) *attempt {
	a := &attempt{leftOut: leftOut}
	a.text, a.guesses = draftConfig(s.header, s.game.name, s.reader, draft.Sheet{LeftOut: leftOut})
	var cfg *conf.Config
	if cfg, a.unfit = conf.Parse("draft", []byte(a.text)); a.unfit == nil && s.err == nil {
		a.trial, s.err = s.try("the draft", cfg)
	}
	s.attempts++
	return a
}
