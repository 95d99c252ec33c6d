package inspect

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// worthwhile is the largest share of direct that counts as a saving. It leaves room for the estimate's error.
	worthwhile = 0.85
	// leastSaving, in bytes a second, is more than fewer pings can save.
	leastSaving = 300
)

// recommend rests on the first trial that has an estimate.
func (r *Report) recommend() string {
	switch i := slices.IndexFunc(r.Trials, Trial.estimated); {
	case r.Down.Total.Messages+r.Up.Total.Messages == 0:
		return "Record again while someone plays: this recording holds no messages."
	case len(r.Trials) == 0:
		return "Correct the draft as the note says, and inspect again with --config."
	case i < 0:
		return fmt.Sprintf("Do not use %s as it is: %s.", r.Trials[0].Config, r.Trials[0].NoEstimate)
	case i > 0:
		return fmt.Sprintf("Correct %s before you use it; under %s, %s.", r.Trials[0].Config, r.Trials[i].Config, r.Trials[i].advice())
	}
	first, last := r.Trials[0], r.Trials[len(r.Trials)-1]
	advice, least := first.advice(), first.both().least()
	if e := r.PassThrough; e != nil {
		if plain := (Trial{Estimate: *e}).both(); saves(plain.Frames, min(least, plain.Direct)) {
			least, advice = plain.Frames, "use output: frames with game: none if your players can run relay connect: "+plain.fallsTo(plain.Frames)
		}
	}
	if last.estimated() && saves(last.both().least(), least) {
		advice += fmt.Sprintf(", and the draft with its opt-ins would bring it down to %s", rate(last.both().least()))
	}
	return strings.ToUpper(advice[:1]) + advice[1:] + "."
}

func (t Trial) advice() string {
	both := t.both()
	unless := ""
	if t.findsState() && t.Rate == 0 {
		unless = " unless a rate or a slow link makes the relay choose what to send"
	}
	switch native := saves(both.Native, both.Direct); {
	case native && saves(both.Frames, both.Native):
		return fmt.Sprintf("use the relay: %s with a stock client, and to %s with output: frames and relay connect", both.fallsTo(both.Native), rate(both.Frames))
	case native:
		return "use the relay with output: native, for stock clients: " + both.fallsTo(both.Native)
	case saves(both.Frames, both.Direct):
		return fmt.Sprintf("use output: frames if your players can run relay connect, since stock clients would save little or nothing%s: %s",
			unless, both.fallsTo(both.Frames))
	}
	return fmt.Sprintf("the relay will not help this game%s: a player's traffic, up and down together, is %s directly and %s at best through it",
		unless, rate(both.Direct), rate(both.least()))
}

// both adds up the two directions.
func (t Trial) both() Rates {
	e := t.Estimate
	return Rates{Direct: e.Direct + e.Upload.Direct, Native: e.Native + e.Upload.Native, Frames: e.Frames + e.Upload.Frames}
}

func (r Rates) fallsTo(cost int) string {
	return fmt.Sprintf("a player's traffic, up and down together, would fall from %s to %s", rate(r.Direct), rate(cost))
}

func (r Rates) least() int { return min(r.Native, r.Frames) }

func saves(cost, against int) bool {
	return float64(cost) < worthwhile*float64(against) && against-cost >= leastSaving
}
