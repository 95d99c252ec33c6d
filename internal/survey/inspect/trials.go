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
	// inferring allows for some messages that only look like snapshots. They pass untouched.
	inferring bool
}

// run drafts a config, and tries it unless one is given. The reader may be nil.
func (t trials) run(reader draft.Reader, given *conf.Config) error {
	r := t.report
	r.Draft = passThroughConfig(t.header)
	plain, unfit := conf.Parse("draft", []byte(r.Draft))
	var lossless Trial
	var err error
	if unfit == nil {
		if lossless, err = t.try("the draft", plain); err != nil {
			return err
		}
	}
	drafted, bold := &attempt{text: r.Draft, trial: lossless, unfit: unfit}, r.Draft
	if inferrer, infers := reader.(draft.Inferrer); infers {
		a, err := t.inferred(inferrer, lossless)
		if err != nil {
			return err
		} else if a != nil {
			drafted, r.Draft, bold, lossless.Config = a, a.text, a.text, "a pass-through config"
		}
	} else if reader != nil && r.Down.Total.Messages > 0 {
		if drafted, err = t.sift(reader, lossless.Estimate.Frames); err != nil {
			return err
		}
		r.Draft, lossless.Config = drafted.text, "a pass-through config"
		bold, _ = draftConfig(t.header, t.game.name, reader, draft.Sheet{OptedIn: true, LeftOut: drafted.leftOut})
	}
	if given != nil {
		lossless.Config, err = "a pass-through config", t.add("your config", given)
	} else if t.addAttempt(drafted); bold != r.Draft {
		err = t.addText("the draft with its opt-ins", bold)
	}
	switch i := slices.IndexFunc(r.Trials, Trial.estimated); {
	case unfit != nil:
	case i >= 0 && r.Trials[i].findsState() && lossless.estimated():
		r.PassThrough = &lossless.Estimate
	case i < 0 && lossless.Config != "the draft":
		r.Trials = append(r.Trials, lossless)
	}
	return err
}

func (t trials) addAttempt(a *attempt) {
	if a.unfit != nil {
		t.noteUnfit("the draft", a.unfit)
	} else {
		t.report.Trials = append(t.report.Trials, a.trial)
	}
}

func (t trials) noteUnfit(name string, why error) {
	t.note("%s needs an edit before it can be used: %v", name, why)
}

func (t trials) addText(name, text string) error {
	cfg, err := conf.Parse("draft", []byte(text))
	if err != nil {
		t.noteUnfit(name, err)
		return nil
	}
	return t.add(name, cfg)
}

func (t trials) add(name string, cfg *conf.Config) error {
	trial, err := t.try(name, cfg)
	t.report.Trials = append(t.report.Trials, trial)
	return err
}

func (t trials) try(name string, cfg *conf.Config) (Trial, error) {
	game, _, err := cfg.Game.Build()
	if err != nil {
		return Trial{}, err
	}
	trial := Trial{Config: name, Game: cfg.Game.Name, Rate: listenerFor(cfg, conf.Native).Shaping.Rate}
	if game != nil {
		var objects tally
		if trial.Fit, err = checkFit(t.src.doing("reading it as game: "+cfg.Game.Name), game, cfg, &objects); err != nil {
			return trial, err
		}
		if t.game.Title == "" {
			t.report.Down.Objects = objects.rows()
		}
		if !t.inferring || !trial.Fit.mostlyFits() {
			trial.NoEstimate = trial.Fit.objection(cfg.Game.Name == t.report.Recognised)
		}
	}
	if trial.estimated() {
		// However the messages are read, they were sent by the game that they look like.
		engine := drafterOf(t.report.Recognised)
		if t.report.Recognised == "" {
			engine = t.game
		}
		s := scene{cfg: cfg, game: game, recorded: t.header, flushesEachMessage: engine.FlushesEachMessage}
		trial.Remarks = s.remarks(engine.Title)
		err = estimate(t.src.doing("replaying it with game: "+cfg.Game.Name), s, &trial)
	}
	return trial, err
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

func (f *Fit) mostlyFits() bool { return f.State.Bytes > 10*f.Mismatched.Bytes }

func (t Trial) estimated() bool  { return t.NoEstimate == "" }
func (t Trial) findsState() bool { return t.Fit != nil && t.Fit.State.Messages > 0 }
