package pipeline_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"snaprelay/games"
	"snaprelay/games/outline"
	"snaprelay/world"
)

// flock is a game whose message of state is a mark, a tick, and rows of an id, a position and a health. Id 0 is the player.
type flock struct{ games.Game }

const (
	flockState, flockRemoval = 0xf6, 9 // the first is one that packets have too
	flockHead, flockRow      = 5, 15
	flockPeriod              = 50 * time.Millisecond
)

var flockPosition = []outline.Value{outline.Floats(outline.Position, 2, 3)}

func (flock) Describe() games.Description   { return games.Description{UnitsPerMetre: 1, TickRate: 20} }
func (flock) NewOutliner() outline.Outliner { return flock{} }
func (flock) FitsFrames() bool              { return false }

func (flock) Outline(_ time.Time, m world.Message, o *outline.Outline) error {
	if o.Removes = m.Data[0] == flockRemoval; m.Data[0] != flockState {
		return nil
	}
	if len(m.Data)%flockRow != flockHead {
		return errors.New("a row is cut short")
	}
	for at := flockHead; at < len(m.Data); at += flockRow {
		id := little.Uint16(m.Data[at:])
		o.Rows = append(o.Rows, outline.Row{Key: world.Key(id), Start: at, End: at + flockRow, Values: flockPosition, Own: id == 0})
	}
	if o.Replaceable = true; len(o.Rows) == 1 {
		o.Kind = uint64(o.Rows[0].Key) + 1
	}
	return nil
}

// birdAt has each bird circle a point as many metres from the player as its id.
func birdAt(id, tick int) world.Vec3 {
	sin, cos := math.Sincos(float64(tick) * (0.1 + float64(id%7)/20))
	return world.Vec3{float32(id) + float32(cos)/2, 0, float32(sin) / 2}
}

// aviary plays that game, and keeps what the client was last told.
type aviary struct {
	*bundled
	birds, each int
	delivery    world.Delivery
	tick, stop  int // from stop on, nothing moves
	sent, got   []world.Message
	ticks       map[int]int
	shown       map[int]world.Vec3
	oldest      time.Duration
}

func newAviary(t *testing.T, config string, birds, each int, delivery world.Delivery) *aviary {
	a := &aviary{bundled: newBundledWith(t, config, true, flock{}), birds: birds, each: each, delivery: delivery, stop: math.MaxInt, ticks: map[int]int{}, shown: map[int]world.Vec3{}}
	a.see = func(m world.Message) {
		if a.got = append(a.got, m); m.Data[0] != flockState || len(m.Data)%flockRow != flockHead {
			return
		}
		tick := int(little.Uint32(m.Data[1:]))
		a.oldest = max(a.oldest, a.now-time.Duration(tick)*flockPeriod)
		for row := range slices.Chunk(m.Data[flockHead:], flockRow) {
			id, v := int(little.Uint16(row)), flockPosition[0]
			if row[flockRow-1] != health(id, tick) {
				t.Fatalf("bird %d has a health of %d at tick %d", id, row[flockRow-1], tick)
			}
			a.ticks[id], a.shown[id] = tick, world.Vec3{float32(v.Number(row, 0)), float32(v.Number(row, 1)), float32(v.Number(row, 2))}
		}
	}
	return a
}

func health(id, tick int) byte { return byte((id + tick) / 200) }

func (a *aviary) state() (messages []world.Message) {
	for id := range a.birds {
		if id%a.each == 0 {
			messages = append(messages, world.Message{Data: little.AppendUint32([]byte{flockState}, uint32(a.tick)), Channel: 1, Delivery: a.delivery})
		}
		m := &messages[len(messages)-1]
		m.Data, _ = binary.Append(little.AppendUint16(m.Data, uint16(id)), little, birdAt(id, min(a.tick, a.stop)))
		m.Data = append(m.Data, health(id, a.tick))
	}
	return messages
}

// fly plays some rounds, each followed by some other messages.
func (a *aviary) fly(rounds int, others ...world.Message) {
	for range rounds {
		messages := append(a.state(), others...)
		a.sent = append(a.sent, messages...)
		a.play(flockPeriod, messages...)
		a.tick++
	}
}

// off returns how far the client shows some birds from where they were at the tick that it has.
func (a *aviary) off(from, to int) (worst float32) {
	for id := from; id < to; id++ {
		worst = max(worst, a.shown[id].Distance(birdAt(id, min(a.ticks[id], a.stop))))
	}
	return worst
}

func (a *aviary) wantSettled() {
	a.t.Helper()
	for id := range a.birds {
		if off := a.shown[id].Distance(birdAt(id, min(a.tick-1, a.stop))); off > 0.001 {
			a.t.Fatalf("bird %d ends %v m off", id, off)
		}
	}
}

func TestOutlinedMessagesAllArriveInOrder(t *testing.T) {
	for _, delivery := range []world.Delivery{world.Reliable, world.Sequenced, world.Unsequenced} {
		for _, each := range []int{1, 30} {
			a := newAviary(t, "", 100, each, delivery)
			unfit := world.Message{Data: []byte{flockState, 1, 2}, Channel: 1, Delivery: delivery}
			a.fly(30, world.Message{Data: []byte("chat"), Channel: 1}, unfit)
			a.play(flockPeriod)
			if !slices.EqualFunc(a.got, a.sent, func(got, sent world.Message) bool {
				same := len(sent.Data)
				if same > flockHead {
					same = flockHead + 2
				}
				return len(got.Data) == len(sent.Data) && bytes.Equal(got.Data[:same], sent.Data[:same]) && got.Channel == sent.Channel && got.Delivery == sent.Delivery
			}) {
				t.Errorf("mode %d, %d a message: the client's %d messages are not the host's %d", delivery, each, len(a.got), len(a.sent))
			}
			if a.wantSettled(); a.shown[0] != birdAt(0, a.tick-1) {
				t.Errorf("the player's own bird is at %v", a.shown[0])
			}
			if payload := 30 * 100 * flockRow; a.wire > payload/2 {
				t.Errorf("mode %d, %d a message: %d bytes on the wire for %d", delivery, each, a.wire, payload)
			}
		}
	}
}

func TestANarrowLinkGetsEverySnapshotFreshWithTheNearestRowsBest(t *testing.T) {
	const rate, rounds = 8000, 80
	a := newAviary(t, "shaping: {rate: 8kB/s}", 500, 500, world.Sequenced)
	a.fly(40)
	had, near, far := len(a.got), float32(0), float32(0)
	a.oldest, a.wire = 0, 0
	for range rounds {
		a.fly(1)
		near, far = near+a.off(1, 11)/rounds, far+a.off(490, 500)/rounds
		if a.off(0, 1) != 0 {
			t.Fatal("the player's own bird is off")
		}
	}
	if got := len(a.got) - had; got < rounds-1 || a.oldest > 120*time.Millisecond || a.wire > rate*rounds/20*5/4 {
		t.Errorf("%d of %d snapshots came, up to %v old, in %d bytes", got, rounds, a.oldest, a.wire)
	}
	if near > far/2 || far > 1 {
		t.Errorf("near birds are %v m off, and far ones %v", near, far)
	}
	a.stop = a.tick
	a.fly(40)
	a.wantSettled()
}

func TestReliableStateOnANarrowLinkStaysFreshAndLosesNothingElse(t *testing.T) {
	a := newAviary(t, "shaping: {rate: 8kB/s}", 500, 500, world.Reliable)
	a.loss = 0.02
	a.fly(40, world.Message{Data: []byte("chat"), Channel: 1})
	a.oldest = 0
	a.fly(100, world.Message{Data: []byte("chat"), Channel: 1})
	a.play(time.Second)
	if len(a.got) != len(a.sent) || a.oldest > 900*time.Millisecond {
		t.Errorf("%d of %d messages came, up to %v old", len(a.got), len(a.sent), a.oldest)
	}
	a.wantSettled()
}

func TestTheLastMessageOfAKindArrivesWhateverWasLostOrLeftOut(t *testing.T) {
	for _, config := range []string{"", "shaping: {rate: 4kB/s}", "policy: {radius: 10m}"} {
		for _, each := range []int{1, 80} {
			t.Run(fmt.Sprintf("%s, %d a message", config, each), func(t *testing.T) {
				a := newAviary(t, config, 80, each, world.Unsequenced)
				a.fly(40)
				a.loss = 1
				a.fly(1)
				a.loss = 0
				a.play(2 * time.Second)
				a.wantSettled()
			})
		}
	}
}

func TestWhatHasArrivedOrBeenRemovedIsNotRepeated(t *testing.T) {
	a := newAviary(t, "", 100, 100, world.Unsequenced)
	a.fly(10)
	if a.play(2 * time.Second); len(a.got) != 10 {
		t.Errorf("the host sent 10 snapshots, and the client got %d", len(a.got))
	}
	a.loss = 1
	a.fly(1, world.Message{Data: []byte{flockRemoval}})
	a.loss = 0
	if a.play(2 * time.Second); len(a.got) != 11 || a.got[10].Data[0] != flockRemoval {
		t.Errorf("%d messages came, where only the removal should have followed", len(a.got)-10)
	}
}

func TestRowsBeyondTheRadiusAreListedAndDoNotMove(t *testing.T) {
	a := newAviary(t, "policy: {radius: 20m}", 100, 100, world.Unsequenced)
	a.fly(30)
	before := a.shown[90]
	if a.fly(9); a.off(90, 91) < 0.01 || a.ticks[90] != a.ticks[5] || a.off(0, 15) > 0.002 {
		t.Errorf("a far bird went from %v to %v, at tick %d; near ones are %v m off", before, a.shown[90], a.ticks[90], a.off(0, 15))
	}
}

func TestMotionIsNeverMuchDearerThanNoDescription(t *testing.T) {
	for _, birds := range []int{1, 3} {
		described, plain := newAviary(t, "", birds, 1, world.Unsequenced), newAviary(t, "", birds, 1, world.Unsequenced)
		plain.bundled = newBundled(t, "", true)
		described.stop, plain.stop = 0, 0
		described.fly(400)
		if plain.fly(400); described.wire > plain.wire*11/10 {
			t.Errorf("%d birds at rest: %d bytes, against %d undescribed", birds, described.wire, plain.wire)
		}
	}
}
