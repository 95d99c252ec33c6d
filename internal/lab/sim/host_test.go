package sim

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	wire "snaprelay/games/tessera/tesserawire"
	"snaprelay/world"
)

func startHost(t *testing.T, options HostOptions) (*Host, func() adapters.Conn) {
	t.Helper()
	listener := memory.Listen(memory.Options{})
	host := StartHost(listener, options)
	t.Cleanup(func() { host.Close(); _ = listener.Close() })
	return host, func() adapters.Conn {
		conn, err := listener.Dial(t.Context(), adapters.Hello{Channels: Channels})
		if err != nil {
			t.Fatal(err)
		}
		return conn
	}
}

type heard struct {
	world.Message
	round   uint32
	records []wire.Record
}

// overhear returns the snapshots and parts that a host sends to one silent client.
func overhear(t *testing.T, options HostOptions) (states []heard) {
	t.Helper()
	options.Clients = 1
	synctest.Test(t, func(t *testing.T) {
		host, dial := startHost(t, options)
		conn := dial()
		defer conn.Close(t.Context(), 0)
		<-host.Rested()
		messages, _ := conn.Receive(nil)
		for _, m := range messages {
			if m.Data[0] == wire.TypeSnapshot || m.Data[0] == wire.TypePart {
				header, records, err := wire.ParseSnapshot(m.Data, nil)
				if err != nil {
					t.Fatal(err)
				}
				states = append(states, heard{m, header.Tick / Interval, records})
			}
		}
	})
	return states
}

func roundsListing(states []heard, id uint32) (rounds []uint32) {
	for _, s := range states {
		if slices.ContainsFunc(s.records, func(r wire.Record) bool { return r.ID == id }) {
			rounds = append(rounds, s.round)
		}
	}
	return rounds
}

// nudged is one second of a still player and a sleeping prop that is moved once, in time for round 11.
func nudged() *Trace {
	trace := &Trace{Players: 1}
	for frame := range TickRate {
		trace.Frames = append(trace.Frames, []Body{{Pose: poseAt(0)}, {Pose: poseAt(float32(frame / 30)), Asleep: true}})
	}
	return trace
}

func TestLegacyRepeatsChangesAndRefreshes(t *testing.T) {
	for props, kind := range map[Props]wire.Kind{FullProps: wire.Full, PredictedProps: wire.Predicted, PackedProps: wire.Packed} {
		states := overhear(t, HostOptions{Trace: nudged(), Rest: 4 * time.Second, Props: props})
		if got := roundsListing(states, prop); !slices.Equal(got, []uint32{1, 2, 3, 11, 12, 13, 39, 79}) {
			t.Errorf("%s: the prop is in rounds %v", props, got)
		}
		if got := roundsListing(states, mine); !slices.Equal(got, []uint32{1, 2, 3, 16, 56, 96}) {
			t.Errorf("%s: the player is in rounds %v", props, got)
		}
		if first := states[0].records; first[0].Kind() != kind || first[0].Sleeping() != (kind == wire.Predicted) || first[1].Kind() != wire.Full {
			t.Errorf("%s: first records %v", props, first)
		}
	}
	states := overhear(t, HostOptions{Trace: nudged(), Everything: true})
	if got := roundsListing(states, prop); len(got) != len(states) || len(got) < 19 {
		t.Errorf("with everything listed, the prop is in %d of %d rounds", len(got), len(states))
	}
}

func TestOptimizedSendsDormantObjectsOnceAndReliably(t *testing.T) {
	states := overhear(t, HostOptions{Trace: nudged(), Rest: 4 * time.Second, Optimized: true})
	if got := roundsListing(states, prop); !slices.Equal(got, []uint32{1, 11}) {
		t.Errorf("the prop is in rounds %v", got)
	}
	for _, s := range states {
		if r := s.records[0]; (s.Delivery == world.Reliable) != (r.ID == prop) || r.Sleeping() != (r.ID == prop) {
			t.Errorf("round %d: object %#x has delivery %d and flags %#x", s.round, r.ID, s.Delivery, r.Encoded[0])
		}
	}
}

func TestOptimizedKeepsItsBudgetAndStarvesNothing(t *testing.T) {
	const budget = 32_000
	yard := Yard().Head(2 * time.Second)
	states := overhear(t, HostOptions{Trace: yard, Optimized: true, Budget: budget})
	spent := map[uint32]int{}
	for _, s := range states {
		if spent[s.round] += len(s.Data); spent[s.round] > budget/20 || len(s.Data) > packetBytes {
			t.Fatalf("round %d has spent %d bytes, with a part of %d", s.round, spent[s.round], len(s.Data))
		}
	}
	for body := range yard.Bodies() {
		if len(roundsListing(states, yard.ID(body))) == 0 {
			t.Errorf("body %d was never sent", body)
		}
	}
}

func TestClientsJoinPlayAndLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trace := Scene{Props: 20, Players: 3, Duration: 2 * time.Second}.Trace()
		host, dial := startHost(t, HostOptions{Trace: trace, Clients: 2, Rest: 3 * time.Second, SendTruth: true})
		var playing sync.WaitGroup
		defer playing.Wait()
		join := func() (*Client, func()) {
			client, conn := NewClient(), dial()
			ctx, leave := context.WithCancel(t.Context())
			playing.Go(func() { _ = client.Play(ctx, conn) })
			time.Sleep(500 * time.Millisecond)
			return client, leave
		}
		first, firstLeaves := join()
		if closed(host.Started()) || first.Has(trace.ID(1)) {
			t.Error("the host did not wait for its second client")
		}
		_, secondLeaves := join()
		late, lateLeaves := join()
		spectator, spectatorLeaves := join()
		if !first.Has(trace.ID(1)) || !late.Simulates(trace.ID(2)) {
			t.Error("the second and third clients lack players")
		}
		secondLeaves()
		for _, client := range []*Client{first, late, spectator} {
			v := client.Verdict()
			if v.Err() != nil || v.Events < 30 || (v.OwnRecords == 0) != (client == spectator) || client.Has(trace.ID(1)) {
				t.Errorf("client %d: %+v", client.ID(), v)
			}
		}
		truth := host.Truth(first.ID())
		if behind := float64(truth.Tick) - first.View(); truth.Inputs < 300 || behind < 5 || behind > 8 {
			t.Errorf("the host got %d inputs, and the view is %.1f ticks behind", truth.Inputs, behind)
		}
		firstLeaves()
		lateLeaves()
		spectatorLeaves()
		<-host.Emptied()
	})
}
