package inspect

import (
	"cmp"
	"slices"
	"strings"

	"snaprelay/games/catalog"
	"snaprelay/games/draft"
	"snaprelay/internal/survey/recording"
)

// drafter is a game whose traffic can be read without a config.
type drafter struct {
	name string
	draft.Drafter
}

func drafters() (all []drafter) {
	for _, e := range catalog.All() {
		if d, ok := e.(interface{ Drafter() draft.Drafter }); ok {
			all = append(all, drafter{e.Name(), d.Drafter()})
		}
	}
	return all
}

// drafterOf returns the zero value for a game whose messages have no names.
func drafterOf(game string) drafter {
	for _, d := range drafters() {
		if d.name == game {
			return d
		}
	}
	return drafter{}
}

// Games returns the names of the games that can be recognised and drafted.
func Games() (names []string) {
	for _, d := range drafters() {
		names = append(names, d.name)
	}
	return names
}

// Titles lists those games for a sentence, as in "A, B or C".
func Titles() string {
	var titles []string
	for _, d := range drafters() {
		titles = append(titles, d.Title)
	}
	if last := len(titles) - 1; last > 0 {
		return strings.Join(titles[:last], ", ") + " or " + titles[last]
	}
	return strings.Join(titles, "")
}

// recognise returns the game that explains nearly all of the host's first messages, or "".
func recognise(src source) (string, error) {
	const sample = 2000
	candidates := drafters()
	slices.SortStableFunc(candidates, func(a, b drafter) int { return cmp.Compare(b.Strictness, a.Strictness) })
	for _, candidate := range candidates {
		reader := candidate.NewReader()
		var messages, explained, telling int
		_, err := src.each(func(e recording.Entry) error {
			m := reader.Read(eventOf(e), func(string, int) {})
			if e.Kind != recording.FromHost {
				return nil
			}
			if m.Type != "" {
				explained++
			}
			if m.Telling {
				telling++
			}
			if messages++; messages == sample {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		if telling > 0 && 10*explained >= 9*messages {
			return candidate.name, nil
		}
	}
	return "", nil
}

// study lets a game's reader go over the recording, and returns the first failure to read it.
func study(src source, reader draft.Reader) (failure error) {
	reader.Study(func(yield func(draft.Event) bool) {
		_, err := src.each(func(e recording.Entry) error {
			if !yield(eventOf(e)) {
				return errEnough
			}
			return nil
		})
		failure = cmp.Or(failure, err)
	})
	return failure
}

var eventKinds = [...]draft.Kind{
	recording.Joined: draft.Joined, recording.FromHost: draft.FromHost, recording.FromPlayer: draft.FromPlayer,
	recording.HostLeft: draft.Left, recording.PlayerLeft: draft.Left,
}

func eventOf(e recording.Entry) draft.Event {
	return draft.Event{Kind: eventKinds[e.Kind], Player: e.Player, At: e.At, Message: e.Message, ConnectData: e.Hello.Data}
}
