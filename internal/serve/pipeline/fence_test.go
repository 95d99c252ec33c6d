package pipeline_test

import (
	"slices"
	"testing"
	"time"

	"snaprelay/games/godot4"
	"snaprelay/world"
)

// The call may free the node, after which the client takes a record for an error.
func TestARecordThatPrecedesACallIsNotOvertakenByIt(t *testing.T) {
	virtually(t, func(r *rig) {
		r.describe()
		var err error
		r.options.Game, err = godot4.New(godot4.Settings{})
		r.must(err)
		r.join()
		record := func(at byte) world.Message {
			return world.Message{Channel: 1, Delivery: world.Unsequenced, Data: []byte{6, at, 0, 1, 0, 0, 0x80, 1, 0, 0, 0, at}}
		}
		for at := range byte(10) {
			r.send(r.host, record(at+1))
			r.discardAfter(time.Second/30, r.client)
		}
		call := world.Message{Delivery: world.Reliable, Data: []byte{0x80, 1, 2}}
		r.send(r.host, record(11), call)
		got, _ := r.after(3*time.Second, r.client)
		if len(got) != 2 || got[0].Data[len(got[0].Data)-1] != 11 || !slices.Equal(got[1].Data, call.Data) {
			r.Errorf("the client got %v, want the last record and then the call", got)
		}
	})
}
