// Package inspect explains a recording: which game it is, where its bytes go,
// whether a config can read it, and what that config would save.
package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"snaprelay/conf"
	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
)

// maxConnected bounds the players that a file can make a pass keep state for. No listener holds more.
const maxConnected = 1 << 16

// Options says how to read a recording.
type Options struct {
	// Game overrides recognition and the config's game, for naming messages and for the draft.
	Game string
	// Config is checked against the traffic, and its saving is estimated. Nil means the draft.
	Config *conf.Config
}

// Inspect reads a recording several times over, holding little of it at once.
func Inspect(file io.ReaderAt, size int64, o Options) (*Report, error) {
	src := source{file, size}
	recognised, err := recognise(src)
	if err != nil {
		return nil, err
	}
	report := &Report{Recognised: recognised, Game: cmp.Or(o.Game, recognised, conf.NoGame)}
	if o.Game == "" && o.Config != nil && o.Config.Game.Name != conf.NoGame {
		report.Game = o.Config.Game.Name
	}
	d := drafterOf(report.Game)
	var reader draft.Reader
	if d.NewReader != nil {
		reader = d.NewReader()
		if err := study(src, reader); err != nil {
			return nil, err
		}
	}
	header, err := survey(src, reader, report)
	if err != nil {
		return nil, err
	}
	if reader != nil && report.Down.Total.Messages > 0 {
		report.Draft = draftConfig(header, d.name, reader, false)
	}
	switch {
	case o.Config != nil:
		err = report.try(src, d, "your config", o.Config)
	case report.Draft != "":
		err = report.tryDraft(src, d, "the draft", report.Draft)
		if bold := draftConfig(header, d.name, reader, true); err == nil && bold != report.Draft {
			err = report.tryDraft(src, d, "the draft with its opt-ins", bold)
		}
	}
	return report, err
}

func (r *Report) tryDraft(src source, d drafter, name, text string) error {
	cfg, err := conf.Parse("draft", []byte(text))
	if err != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("%s needs an edit before it can be used: %v", name, err))
		return nil
	}
	return r.try(src, d, name, cfg)
}

func (r *Report) try(src source, d drafter, name string, cfg *conf.Config) error {
	game, _, err := cfg.Game.Build()
	if err != nil {
		return err
	}
	trial := Trial{Config: name, Game: cfg.Game.Name, Rate: cfg.Listen[0].Shaping.Rate}
	if game != nil {
		var objects tally
		if trial.Fit, err = checkFit(src, game, cfg, &objects); err != nil {
			return err
		}
		if d.NewReader == nil {
			r.Down.Objects = objects.rows()
		}
	}
	if trial.Estimate, err = estimate(src, game, cfg, d.FlushesEachMessage); err != nil {
		return err
	}
	r.Trials = append(r.Trials, trial)
	return nil
}

// source is a recording that can be read from its start any number of times.
type source struct {
	file io.ReaderAt
	size int64
}

// errEnough ends a pass early.
var errEnough = errors.New("enough has been read")

// pass is what one reading found, beyond the entries.
type pass struct {
	header recording.Header
	note   string // why the file ends early, if it does
}

// each visits the entries of connected players, up to the end of the file or to where it is cut off or damaged.
func (s source) each(visit func(recording.Entry) error) (pass, error) {
	reader, err := recording.NewReader(io.NewSectionReader(s.file, 0, s.size))
	if err != nil {
		return pass{}, err
	}
	p, connected := pass{header: reader.Header}, map[uint32]bool{}
	for {
		e, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			if reader.StoppedBy != "" {
				p.note = "the recording stopped before the game did: " + reader.StoppedBy
			}
			return p, nil
		case errors.Is(err, recording.ErrCutOff), errors.Is(err, recording.ErrDamaged):
			p.note = err.Error() + "; this report covers what comes before"
			return p, nil
		case err != nil:
			return p, err
		case connected[e.Player] == (e.Kind == recording.Joined) || len(connected) > maxConnected:
			p.note = fmt.Sprintf("%v: player %d is out of place at %v; this report covers what comes before", recording.ErrDamaged, e.Player, e.At)
			return p, nil
		case e.Kind == recording.Joined:
			connected[e.Player] = true
		case isParting(e):
			delete(connected, e.Player)
		}
		if err := visit(e); errors.Is(err, errEnough) {
			return p, nil
		} else if err != nil {
			return p, err
		}
	}
}

func isParting(e recording.Entry) bool {
	return e.Kind == recording.HostLeft || e.Kind == recording.PlayerLeft
}
