package inspect

import (
	"slices"
	"strconv"
	"time"

	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/outline"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/survey/recording"
	"snaprelay/world"
)

const maxMismatches = 5

// follower decodes what the host sent one player.
type follower struct {
	table    *world.Table
	session  games.Session
	outliner outline.Outliner // of a game that has one, for the state that only frames can take apart
	outline  outline.Outline
	reliable uint64
	round    *world.Stamp
	counted  world.Notes[*world.Stamp]
}

// checkFit runs the game's decoder over the first players, and tallies the records that it finds.
func checkFit(src source, game games.Game, cfg *conf.Config, objects *tally) (*Fit, error) {
	policy := cfg.Listen[0].Policy
	fit, players, joined := new(Fit), map[uint32]*follower{}, 0
	_, err := src.each(func(e recording.Entry) error {
		if e.Kind == recording.Joined && joined < maxReplayed {
			joined++
			table := world.NewTable(cfg.Limits.Objects, policy.Treat())
			players[e.Player] = &follower{table: table, session: game.Join(table, policy.ToleranceIn(pipeline.ScaleOf(game)))}
			if outlined, ok := game.(outline.Game); ok {
				players[e.Player].outliner = outlined.NewOutliner()
			}
		}
		if f := players[e.Player]; f != nil && e.Kind != recording.FromHost {
			f.overhear(e)
		} else if f != nil {
			verdict, err := f.decode(epoch.Add(e.At), e.Message)
			fit.add(e, verdict, err)
			if f.table.Newest() != f.round {
				f.count(objects)
			}
		}
		return nil
	})
	for _, f := range players {
		f.count(objects)
		f.session.Close()
		if warner, ok := f.session.(games.Warner); ok {
			fit.Warnings = append(fit.Warnings, warner.Warnings()...)
		}
	}
	slices.Sort(fit.Warnings)
	fit.Warnings = slices.Compact(fit.Warnings)
	return fit, err
}

// overhear tells the session of the player's side, which some parts of a config describe.
func (f *follower) overhear(e recording.Entry) {
	if greeter, ok := f.session.(games.Greeter); ok && e.Kind == recording.Joined {
		greeter.Greet(e.Hello.Data)
	}
	if input, ok := f.session.(games.InputReader); ok && e.Kind == recording.FromPlayer {
		input.ReadInput(e.Message)
	}
}

func (f *follower) decode(now time.Time, m world.Message) (games.Verdict, error) {
	f.reliable++ // as if every message were reliable and arrived at once
	f.table.Decoding(f.reliable)
	defer f.table.Delivered(f.reliable)
	size, outlined := len(m.Data), false
	var fault error
	if f.outliner != nil {
		f.outline.Reset(m)
		fault = f.outliner.Outline(now, m, &f.outline)
		outlined = fault == nil && len(f.outline.Rows) > 0
	}
	verdict, err := f.session.Decode(now, &m)
	if verdict == games.Forward && (outlined || len(m.Data) < size) { // it holds state, or that has been taken out of it
		verdict = games.PartOfRound
	}
	if verdict == games.Forward && err == nil {
		err = fault
	}
	return verdict, err
}

// count tallies the records that have arrived since it was last called.
func (f *follower) count(objects *tally) {
	f.round = f.table.Newest()
	for o := range f.table.All() {
		if last := f.counted.For(o); *last != o.State.Stamp {
			*last = o.State.Stamp
			objects.add("id "+strconv.FormatUint(o.Traits.ID, 10), len(o.State.Record))
		}
	}
}

func (f *Fit) add(e recording.Entry, verdict games.Verdict, err error) {
	size := len(e.Message.Data)
	switch {
	case err != nil:
		f.Mismatched.add(size)
		if len(f.First) < maxMismatches && !slices.ContainsFunc(f.First, func(m Mismatch) bool { return m.Problem == err.Error() }) {
			f.First = append(f.First, Mismatch{Player: e.Player, Seconds: e.At.Seconds(), Channel: e.Message.Channel, Bytes: size, Problem: err.Error()})
		}
	case verdict == games.Forward:
		f.Passed.add(size)
	default:
		f.State.add(size)
	}
}
