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
	// Progress may be nil.
	Progress Progress
}

// Inspect reads a recording several times over, holding little of it at once.
func Inspect(file io.ReaderAt, size int64, o Options) (*Report, error) {
	src := source{file, size, o.Progress}
	recognised, err := recognise(src)
	if err != nil {
		return nil, err
	}
	report := &Report{Recognised: recognised, Game: o.gameFor(recognised)}
	d := drafterOf(report.Game)
	if recognised == "" && o.Game == "" && o.Config == nil {
		d = inferrer()
	}
	var reader draft.Reader
	if d.NewReader != nil {
		reader = d.NewReader()
		if err := study(src.doing("studying the messages"), reader); err != nil {
			return nil, err
		}
	}
	header, err := survey(src.doing("counting the bytes"), reader, report)
	if err != nil {
		return nil, err
	}
	t := trials{src: src, header: header, game: d, report: report}
	if report.Down.Total.Messages+report.Up.Total.Messages > 0 {
		if err := t.run(reader, o.Config); err != nil {
			return nil, err
		}
	}
	report.Recommendation = report.recommend()
	return report, nil
}

func (o Options) gameFor(recognised string) string {
	if o.Game == "" && o.Config != nil && o.Config.Game.Name != conf.NoGame {
		return o.Config.Game.Name
	}
	return cmp.Or(o.Game, recognised, conf.NoGame)
}

// source is a recording that can be read from its start any number of times.
type source struct {
	file     io.ReaderAt
	size     int64
	progress Progress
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
