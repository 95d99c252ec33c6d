package calls_test

import (
	"errors"
	"io"
	"os"
	"testing"

	"snaprelay/games/internal/godot/calls"
	"snaprelay/internal/survey/recording"
)

// toFirstPlayer returns what a recorded host sent its first player, and that player's peer id.
func toFirstPlayer(t *testing.T, name string) (entries []calls.Recorded, peer uint32) {
	file, err := os.Open("../../../../testdata/recordings/godot3-" + name + ".rec.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	r, err := recording.NewReader(file)
	for err == nil {
		var e recording.Entry
		if e, err = r.Next(); e.Player == 1 && e.Kind == recording.Joined {
			peer = e.Hello.Data
		} else if e.Player == 1 && e.Kind == recording.FromHost {
			e.Message.Data = append([]byte(nil), e.Message.Data...)
			entries = append(entries, calls.Recorded{At: e.At, Message: e.Message})
		}
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, recording.ErrCutOff) {
		t.Fatal(err)
	}
	return entries, peer
}

func TestRealGamesAreOutlinedAndSentNatively(t *testing.T) {
	for name, rules := range map[string][]calls.Rule{
		"bomber": {{Node: "World/Players/<peer>", Set: "puppet_pos = position"}, {Node: "World/Players/<peer>", Set: "puppet_motion = direction"}},
		"pong":   {{Node: "Pong/*", Call: "set_pos_and_motion(position, vy)"}},
		"worldstate": {{Node: "GameServer", Split: true, Call: `ReceiveWorldState({"T": stamp,
			"Enemies": {id: {"EnemyLocation": position}, ...}, peer: {"P": position, "F": direction}, ...})`}},
	} {
		entries, peer := toFirstPlayer(t, name)
		t.Run(name, func(t *testing.T) { calls.Replay(t, rules, entries, peer) })
	}
}
