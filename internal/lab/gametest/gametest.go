// Package gametest is the conformance suite for games. It takes objects through their
// life, from a scripted host through a player's loop to a client, in both outputs.
package gametest

import (
	"encoding/json"
	"testing"
	"time"

	"snaprelay/games/outline"
	"snaprelay/policy"
	"snaprelay/world"
)

// Period is the time between the host's rounds.
const Period = 50 * time.Millisecond

// Row is one object's state: its position along x. Ids are positive, and below 10,000 but for Subject.Fragile.
type Row struct {
	ID int
	X  float32
}

// Subject is a game, and how its messages are written and read.
type Subject struct {
	Game     string // its name in the catalog
	Settings json.RawMessage

	Opening        []world.Message // what a host says before anything else
	Spawn, Despawn func(id int) world.Message
	State          func(round int, rows []Row) []world.Message
	// Read returns the rows of a message to the client, if it is state.
	Read func(world.Message) []Row

	// Level says that an object which is never spawned is part of the level.
	Level bool
	// Repeats says that the host lists every object in every round, and that the relay falls silent within 3 s of it.
	Repeats bool
	// Ticks says that a state tells which round it belongs to.
	Ticks bool
	// Fragile, unless zero, is the id of an object that needs no spawn, and that Free destroys without a despawn.
	Fragile int
	Free    world.Message
}

// Run runs the suite.
func Run(t *testing.T, s Subject) {
	for name, story := range map[string]func(*match){
		"StateWaitsForItsSpawn":       stateWaitsForItsSpawn,
		"EarlyStateIsKept":            earlyStateIsKept,
		"NoSpawnEver":                 noSpawnEver,
		"NoSpawnEverInLargeSnapshots": func(m *match) { m.reliableState = true; noSpawnEver(m) },
		"NothingFollowsADespawn":      nothingFollowsADespawn,
		"AnIDIsUsedAgain":             anIDIsUsedAgain,
		"Silence":                     silence,
		"WhatEndsIsForgotten":         whatEndsIsForgotten,
	} {
		t.Run(name+"/native", func(t *testing.T) { story(start(t, s, false)) })
		if g, outlined := s.build(t).(outline.Game); !outlined || g.FitsFrames() {
			t.Run(name+"/frames", func(t *testing.T) { story(start(t, s, true)) })
		}
	}
	if s.Fragile != 0 {
		t.Run("NothingFollowsAFreedLevel/native", func(t *testing.T) { nothingFollowsAFreedLevel(start(t, s, false)) })
		t.Run("NothingFollowsAFreedLevel/frames", func(t *testing.T) { nothingFollowsAFreedLevel(start(t, s, true)) })
	}
	t.Run("StateWaitsForNoOtherChannel", s.stateWaitsForNoOtherChannel)
}

func stateWaitsForItsSpawn(m *match) {
	m.stalled = true
	m.say(m.Spawn(2))
	m.play(4*time.Second, Row{2, 5})
	m.showsNothing(2, "while the spawn is on its way")
	m.stalled = false
	m.play(2*Period, Row{2, 5})
	m.shows(Row{2, 5}, "once the spawn has arrived")
}

func earlyStateIsKept(m *match) {
	m.play(Period, Row{2, 5})
	m.play(4 * Period)
	m.showsNothing(2, "before the spawn")
	m.say(m.Spawn(2))
	m.play(3 * Period)
	m.shows(Row{2, 5}, "after the spawn")
}

func noSpawnEver(m *match) {
	m.play(900*time.Millisecond, Row{2, 5})
	m.showsNothing(2, "while a spawn may still come")
	if m.play(300*time.Millisecond, Row{2, 5}); m.Level {
		m.shows(Row{2, 5}, "as part of the level")
		return
	}
	m.play(5*time.Second, Row{2, 5})
	m.showsNothing(2, "with no spawn")
}

// spawnMoving leaves an object in motion, which frames would go on predicting.
func (m *match) spawnMoving(id int) {
	m.say(m.Spawn(id))
	for x := range 6 {
		m.play(Period, Row{id, float32(x)})
	}
	m.shows(Row{id, 5}, "in motion")
}

func nothingFollowsADespawn(m *match) {
	m.spawnMoving(2)
	m.say(m.Despawn(2))
	m.play(3*Period, Row{2, 6})
	m.play(6 * time.Second)
	m.showsNothing(2, "after the despawn")
}

func anIDIsUsedAgain(m *match) {
	m.spawnMoving(2)
	m.stalled = true
	m.say(m.Despawn(2), m.Spawn(2))
	m.play(4*Period, Row{2, 5})
	m.showsNothing(2, "while the second spawn is on its way")
	m.stalled = false
	m.play(2*Period, Row{2, 5})
	m.shows(Row{2, 5}, "in the place of the object before")

	if m.Ticks {
		m.say(m.Despawn(2), m.Spawn(2))
		m.say(m.State(m.round-1, []Row{{2, 9}})...)
		m.play(4 * Period)
		m.showsNothing(2, "after a straggler of the object before")
	}
}

func silence(m *match) {
	m.spawnMoving(2)
	m.play(Period, Row{2, 7})
	m.play(3 * time.Second)
	m.shows(Row{2, 7}, "after the host's last word")
	if m.play(10 * time.Second); m.Repeats {
		m.showsNothing(2, "long after the host's last word")
	}
	m.play(Period, Row{2, 8})
	m.shows(Row{2, 8}, "when the host speaks of it again")
}

func nothingFollowsAFreedLevel(m *match) {
	for resting := range 12 { // whichever repeat is due next
		for x := range 6 {
			m.play(Period, Row{m.Fragile, float32(x)})
		}
		m.play(time.Duration(resting)*Period, Row{m.Fragile, 5})
		m.shows(Row{m.Fragile, 5}, "before the level is freed")
		m.say(m.Free)
		m.play(3 * time.Second)
		m.showsNothing(m.Fragile, "after the level was freed")
	}
}

// whatEndsIsForgotten uses more ids than the table holds, which would end the connection.
func whatEndsIsForgotten(m *match) {
	for id := 100; id < 100+2*tableLimit; id++ {
		m.say(m.Spawn(id))
		m.play(2*Period, Row{id, 1})
		m.shows(Row{id, 1}, "after its spawn")
		m.say(m.Despawn(id))
		m.play(Period, Row{id, 2})
	}
	// Each is mentioned once, and never spawned.
	for id := 1000; id < 1000+tableLimit+8; id++ {
		m.play(Period, Row{id, 1})
		m.play(750 * time.Millisecond)
	}
}

func (s Subject) stateWaitsForNoOtherChannel(t *testing.T) {
	settings := policy.Defaults()
	table := world.NewTable(tableLimit, settings.Treat())
	session, now, number := s.build(t).Join(table, settings.Tolerance), time.Now(), uint64(0)
	defer session.Close()
	decode := func(messages ...world.Message) {
		for _, m := range messages {
			reliable := m.Delivery == world.Reliable
			if reliable {
				number++
			}
			table.Decoding(number)
			if _, err := session.Decode(now, &m); err != nil {
				t.Fatal(err)
			}
			if reliable {
				table.Forwarded(m.Channel)
			}
		}
	}
	wantSendable := func(want int, when string) {
		t.Helper()
		n := 0
		for o := range table.All() {
			if table.Sendable(o) {
				n++
			}
		}
		if n != want {
			t.Fatalf("%s, %d objects can be sent, want %d", when, n, want)
		}
	}
	decode(s.Opening...)
	table.Delivered(number)
	number++ // an event on a channel of its own, whose acknowledgement never comes
	table.Decoding(number)
	table.Forwarded(200)
	decode(s.Spawn(1), s.Spawn(2), s.Spawn(3))
	decode(s.State(1, []Row{{1, 1}, {2, 2}, {3, 3}})...)
	table.DeliveredOne(number - 1)
	wantSendable(0, "with the second spawn behind the first")
	table.DeliveredOne(number - 2)
	wantSendable(2, "with two spawns delivered")
}
