package inspect

import (
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
	"snaprelay/internal/lab/tape"
	"snaprelay/world"
)

const layoutConfig = `
game:
  name: layout
  layout:
    tick_rate: 20
    client: {omission: true, splitting: true}
    snapshot:
      channel: 1
      forget_after: 1s
      header:
        - {name: type, type: u8, equals: 200}
        - {name: count, type: u8, role: count}
        - {name: tick, type: u16, role: tick}
      record:
        - {name: id, type: u8, role: id}
        - {name: where, type: i16, count: 3, role: position}
upstream: {address: "127.0.0.1:7777"}
listen: [{address: "127.0.0.1:7778"}]
`

func TestALayoutIsCheckedAgainstTheTraffic(t *testing.T) {
	made := tape.New()
	made.Send(0, world.Reliable, []byte("hello"))
	for tick := range byte(40) {
		made.Now += 50 * time.Millisecond
		made.Send(1, world.Sequenced, []byte{200, 1, tick, 0, 7, tick, 0, 0, 0, 0, 0})
	}
	file := made.Bytes()

	r := inspected(file, Options{Config: must(conf.Parse("right", []byte(layoutConfig)))})
	if fit := r.Trials[0].Fit; fit.State.Messages != 40 || fit.Passed.Messages != 1 || named(r.Down.Objects, "id 7").Messages != 40 || !strings.Contains(r.Text(), "It fits") {
		t.Error(r.Text())
	}
	r = inspected(file, Options{Config: must(conf.Parse("wrong", []byte(strings.Replace(layoutConfig, "i16", "f32", 1))))})
	if fit := r.Trials[0].Fit; fit.Mismatched.Messages != 40 || len(fit.First) != 1 || !strings.Contains(r.Text(), "where") || !strings.Contains(r.Text(), "byte 5") {
		t.Error(r.Text())
	}

	for reason, change := range map[string][2]string{"cannot read 40": {"i16", "f32"}, "none of the state": {"channel: 1", "channel: 2"}} {
		r = inspected(file, Options{Config: must(conf.Parse("wrong", []byte(strings.Replace(layoutConfig, change[0], change[1], 1))))})
		wrong, plain := r.Trials[0], r.Trials[1]
		if wrong.Estimate != (Estimate{}) || !strings.Contains(wrong.NoEstimate, reason) || plain.Game != conf.NoGame || plain.Estimate.Direct == 0 ||
			strings.Count(r.Text(), "Estimated traffic") != 1 || !strings.HasPrefix(r.Recommendation, "Correct your config") {
			t.Error(r.Text())
		}
	}

	r = inspected(file, Options{Config: must(conf.Parse("whole", []byte(strings.Replace(layoutConfig, ", splitting: true", "", 1))))})
	if r.Trials[0].Estimate.Frames == 0 {
		t.Error(r.Text())
	}

	text := dumped(file, Options{Config: must(conf.Parse("right", []byte(layoutConfig)))}, Filter{})
	if !strings.Contains(text, "snapshot type=200 count=1 tick=39 {id=7 where=39,0,0}\n") || !strings.Contains(text, "68656c6c6f") {
		t.Error(text)
	}
}

func TestASilenceDoesNotEndTheReplay(t *testing.T) {
	cfg := must(conf.Parse("right", []byte(layoutConfig)))
	for _, silence := range []time.Duration{15 * time.Second, 2 * time.Minute} {
		made := tape.New()
		for tick := range 1000 {
			if made.Now += 50 * time.Millisecond; tick == 20 {
				made.Now += silence
			}
			made.Send(1, world.Sequenced, []byte{200, 1, byte(tick), byte(tick >> 8), 7, byte(tick * tick), 0, byte(tick * 7), 0, 0, 0})
		}
		// Every snapshot differs, so each takes a datagram of at least 32 bytes.
		least := perSecond(980*32, made.Now.Seconds())
		if e := inspected(made.Bytes(), Options{Config: cfg}).Trials[0].Estimate; min(e.Direct, e.Native, e.Frames) < least {
			t.Errorf("after %v: %+v, and the least is %d", silence, e, least)
		}
	}
}

func TestAPoseThatMatchesNothingIsReported(t *testing.T) {
	const config = "game: {name: godot4, poses: [{scene: 3, position: 0}]}\nupstream: {address: 127.0.0.1:7777}\nlisten: [{address: 127.0.0.1:7778}]"
	made := tape.New()
	for at := range byte(40) {
		made.Now += 50 * time.Millisecond
		made.Send(1, world.Unsequenced, []byte{6, at, 0, 1, 0, 0, 0x80, 1, 0, 0, 0, 0x81})
	}
	r := inspected(made.Bytes(), Options{Config: must(conf.Parse("typo", []byte(config)))})
	if !strings.Contains(r.Text(), "game.poses[0] (scene 3) has matched no synchronizer") {
		t.Error(r.Text())
	}
}
