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
}
