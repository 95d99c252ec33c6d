package inspect

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/tape"
	"snaprelay/world"
)

func counting(round int) []byte {
	return fmt.Appendf(nil, `{"tick":%d,"bodies":[%s]}`, round, strings.Repeat(fmt.Sprintf(`{"x":%d,"y":2.5,"state":"idle"},`, round/3), 10))
}

// chatter returns a recording with a message each way every 20 ms.
func chatter(rounds int, delivery world.Delivery, message func(round int) []byte) []byte {
	made := tape.New()
	for round := range rounds {
		made.Send(1, delivery, message(round))
		made.Now += 7 * time.Millisecond
		made.Answer(1, world.Sequenced, message(round)[:100])
		made.Now += 13 * time.Millisecond
	}
	return made.Bytes()
}

func TestDirectCountsHeadersAndAcknowledgements(t *testing.T) {
	zeroes := func(int) []byte { return make([]byte, 200) }
	const datagram, timed, ack = 28 + 2 + 4, 2, 8 // with the tape's checksum
	e := inspected(chatter(500, world.Reliable, zeroes), Options{}).Trials[0].Estimate
	for _, c := range [][2]int{{e.Direct, 50 * (datagram + timed + 6 + 200)}, {e.Upload.Direct, 50 * (datagram + 8 + 100 + datagram + ack)}} {
		if got, want := c[0], c[1]; got < want || got > want+100 { // the player's pings and their answers
			t.Errorf("estimated %d B/s for %d", got, want)
		}
	}
}

func TestTheRecommendationFollowsTheTraffic(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	noise := func(int) []byte {
		data := make([]byte, 600)
		must(random.Read(data))
		return data
	}
	for want, file := range map[string][]byte{
		"Use output: frames":      chatter(200, world.Sequenced, counting),
		"The relay will not help": chatter(200, world.Sequenced, noise),
		"Record again":            tape.New().Bytes(),
	} {
		r := inspected(file, Options{})
		if !strings.HasPrefix(r.Recommendation, want) || !strings.HasSuffix(r.TextWithDraft(), "\n"+r.Recommendation+"\n") {
			t.Errorf("want %q:\n%s", want, r.Text())
		}
	}
}

func TestFramesAreEstimatedUnderTheirOwnListener(t *testing.T) {
	file := chatter(200, world.Sequenced, counting)
	coded := inspected(file, Options{})
	plain := inspected(file, Options{Config: must(conf.Parse("plain", []byte(coded.Draft+"    message_compression: none\n")))})
	with, without := coded.Trials[0].Estimate, plain.Trials[0].Estimate
	if with.Frames > with.Direct/4 || with.Upload.Frames > with.Upload.Direct/2 || without.Frames < with.Direct*9/10 {
		t.Errorf("with the coder %+v, without %+v", with, without)
	}
}

func TestAPlayerWhoWouldBeDisconnectedGetsNoEstimate(t *testing.T) {
	file := chatter(200, world.Reliable, func(int) []byte { return make([]byte, 20_000) })
	config := passThroughConfig(tape.Header) + "shaping: {rate: 2kB/s}\nlimits: {queue_bytes: 1MB, message_bytes: 100kB}\n"
	r := inspected(file, Options{Config: must(conf.Parse("slow", []byte(config)))})
	if trial := r.Trials[0]; trial.Estimate != (Estimate{}) || !strings.Contains(trial.NoEstimate, "would disconnect") {
		t.Error(r.Text())
	}
}

func TestTheCheapestWayIsRecommended(t *testing.T) {
	of := func(native, frames int) Estimate {
		return Estimate{Rates: Rates{Direct: 9000, Native: native, Frames: frames}, Upload: Rates{1000, 1000, 1000}}
	}
	for want, c := range map[string]struct{ described, plain Estimate }{
		"Use the relay with output: native":                                        {of(3000, 3000), of(9000, 3000)},
		"10 kB/s to 5 kB/s with a stock client, and to 2 kB/s with output: frames": {of(4000, 1000), of(9000, 3000)},
		"Use output: frames with game: none":                                       {of(9000, 9000), of(9000, 3000)},
		"will not help this game unless a rate":                                    {of(9000, 9000), of(9000, 8500)},
	} {
		r := Report{Down: Direction{Total: Row{Messages: 1}}, Trials: []Trial{{Fit: &Fit{State: Row{Messages: 1}}, Estimate: c.described}}, PassThrough: &c.plain}
		if got := r.recommend(); !strings.Contains(got, want) {
			t.Errorf("want %q: %s", want, got)
		}
	}
}
