package inspect

import (
	"fmt"
	"slices"

	"snaprelay/conf"
	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
)

// trials tries configs on a recording, and adds what it finds to the report.
type trials struct {
	src    source
	header recording.Header
	game   drafter // that the messages are read as
	report *Report
}

// run drafts a config, and tries it unless one is given. The reader may be nil.
func (t trials) run(reader draft.Reader, given *conf.Config) (err error) {
	r, plain := t.report, passThroughConfig(t.header)
	r.Draft = plain
	bold := plain
	if reader != nil && r.Down.Total.Messages > 0 {
		r.Draft, bold = draftConfig(t.header, t.game.name, reader, false), draftConfig(t.header, t.game.name, reader, true)
	}
	if given != nil {
		err = t.try("your config", given)
	} else if err = t.tryText("the draft", r.Draft); err == nil && bold != r.Draft {
		err = t.tryText("the draft with its opt-ins", bold)
	}
	switch i := slices.IndexFunc(r.Trials, Trial.estimated); {
	case err != nil:
		return err
	case i >= 0 && r.Trials[i].findsState():
		aside := t
		aside.report = &Report{Recognised: r.Recognised}
		if err = aside.tryText("", plain); slices.ContainsFunc(aside.report.Trials, Trial.estimated) {
			r.PassThrough = &aside.report.Trials[0].Estimate
		}
	case i < 0 && (given != nil || r.Draft != plain):
		err = t.tryText("a pass-through config", plain)
	}
	return err
}

func (t trials) tryText(name, text string) error {
	cfg, err := conf.Parse("draft", []byte(text))
	if err != nil {
		t.report.Notes = append(t.report.Notes, fmt.Sprintf("%s needs an edit before it can be used: %v", name, err))
		return nil
	}
	return t.try(name, cfg)
}

func (t trials) try(name string, cfg *conf.Config) error {
	game, _, err := cfg.Game.Build()
	if err != nil {
		return err
	}
	trial := Trial{Config: name, Game: cfg.Game.Name, Rate: listenerFor(cfg, conf.Native).Shaping.Rate}
	if game != nil {
		var objects tally
		if trial.Fit, err = checkFit(t.src, game, cfg, &objects); err != nil {
			return err
		}
		if t.game.NewReader == nil {
			t.report.Down.Objects = objects.rows()
		}
		trial.NoEstimate = trial.Fit.objection(cfg.Game.Name == t.report.Recognised)
	}
	if trial.estimated() {
		// However the messages are read, they were sent by the game that they look like.
		engine := drafterOf(t.report.Recognised)
		if t.report.Recognised == "" {
			engine = t.game
		}
		s := scene{cfg: cfg, recorded: t.header, flushesEachMessage: engine.FlushesEachMessage}
		trial.Remarks = s.remarks(engine.Title)
		if trial.Estimate, trial.NoEstimate, err = estimate(t.src, s); err != nil {
			return err
		}
	}
	t.report.Trials = append(t.report.Trials, trial)
	return nil
}

// remarks names what an estimate assumes beyond the config.
func (s scene) remarks(engine string) (remarks []string) {
	if s.flushesEachMessage {
		remarks = append(remarks, fmt.Sprintf("Direct gives each message a datagram of its own, as %s does.", engine))
	}
	if codec := s.recorded.Listen.Compression; codec != "" && codec != "none" {
		remarks = append(remarks, fmt.Sprintf("Direct and native include the game's own compression, %s.", codec))
	}
	return remarks
}

// objection says why an estimate would mislead, if it would. A game may well have no state, but only its traffic can show that it is the game.
func (f *Fit) objection(recognised bool) string {
	switch {
	case f.Mismatched.Messages > 0:
		return fmt.Sprintf("the config cannot read %d of the messages that it describes", f.Mismatched.Messages)
	case f.State.Messages == 0 && !recognised:
		return "the config describes none of the state in this recording"
	}
	return ""
}

func (t Trial) estimated() bool  { return t.NoEstimate == "" }
func (t Trial) findsState() bool { return t.Fit != nil && t.Fit.State.Messages > 0 }
