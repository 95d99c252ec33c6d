package calls

import (
	"testing"

	"snaprelay/games/internal/godot/rpc"
	"snaprelay/world"
)

func one(id string, stamp int) rpc.Message { return call("World/"+id, "one", stamp, at(stamp)) }

func TestAStateNeverOvertakesItsSpawn(t *testing.T) {
	for _, early := range []bool{true, false} {
		p := joined(t)
		if early {
			p.state(one("3", 1))
			p.expect()
		}
		if p.event(call("World", "spawn", 3)); !early {
			p.state(one("3", 1))
		}
		p.expect()
		p.deliver()
		p.expect(one("3", 1))
	}
}

func TestANodeThatNothingSpawnsIsPartOfTheScene(t *testing.T) {
	p := joined(t)
	p.state(one("Door", 1))
	p.pass(patience - 1)
	p.expect()
	p.pass(1)
	p.expect(one("Door", 1))
}

func TestNoStateFollowsADespawnUntilTheNextSpawn(t *testing.T) {
	p := joined(t, 3)
	p.state(one("3", 1))
	p.event(call("World", "despawn", 3))
	p.expect()
	p.state(one("3", 2))
	p.deliver()
	if p.expect(); p.table.Counters[world.Stale] != 1 {
		t.Error("the straggler was not counted")
	}
	p.event(call("World", "spawn", 3))
	p.state(one("3", 3))
	p.expect()
	p.deliver()
	p.expect(one("3", 3))
}

func TestAWholeSnapshotKeepsItsPlaceAmongSpawnsAndDespawns(t *testing.T) {
	p := joined(t, 1)
	before, during := call("World", "whole", 1, array{array{1, at(1)}}), call("World", "whole", 2, array{array{1, at(1)}, array{2, at(2)}})
	p.state(before)
	p.event(call("World", "spawn", 2))
	p.state(during)
	p.expect()
	p.deliver()
	p.expect(during)
	p.event(call("World", "despawn", 2))
	p.expect()
}

func TestThePlayersOwnObjectLeads(t *testing.T) {
	for _, c := range []struct{ welcome, other, own rpc.Message }{
		{call("World", "welcome", 2, array{1}), one("1", 1), one("2", 1)},
		{from(rpc.Server, call("World", "hello")), move(9, 1), move(self, 1)},
	} {
		p := join(t, boxes())
		p.event(c.welcome)
		p.deliver()
		p.state(c.other)
		p.state(c.own)
		p.Open(world.Room{Bytes: 1000})
		p.Lead(true)
		own := p.table.Anchor
		if lead := p.Seal(nil); len(lead) != 1 || string(lead[0].Data) != string(c.own.Append(nil)) || own == nil || own.Traits.Prefab != string(c.own.Path) {
			t.Fatalf("the lead is %v, and the anchor %+v", lead, own)
		}
		if p.pass(partAfter); own.Role != world.Watched {
			t.Error("its last state would not be repeated")
		}
	}
}

func TestAnotherPlayerSpeaksOnlyForItself(t *testing.T) {
	p := joined(t, 1)
	p.state(one("1", 1))
	p.event(from(9, call("World", "despawn", 1)))
	p.event(from(9, call("World", "welcome", 1, array{})))
	p.state(from(9, move(9, 1)))
	p.deliver()
	p.expect(one("1", 1), from(9, move(9, 1)))

	if _, err := p.decode(world.Message{Data: []byte{1, 0, 0, 0, 9, 0, 0, 0}, Channel: rpc.SystemChannel}); err != nil {
		t.Fatal(err)
	}
	p.state(one("1", 2))
	if p.expect(one("1", 2)); p.table.Anchor != nil {
		t.Error("another player chose this one's object")
	}
}

func TestAnotherPlayerCannotFillTheTable(t *testing.T) {
	p := joined(t)
	for i := range maxStreamsOfPeer {
		p.state(from(9, move(1000+i, 1)))
	}
	_, err := p.decode(unreliable(from(9, move(5, 1))))
	expectError(t, err, "peer 9 has too many objects")
	p.state(from(9, move(1000, 2)))
	p.state(from(10, move(10, 1)))
}

func TestWhatTheHostStopsSendingIsForgotten(t *testing.T) {
	p := joined(t, 1)
	p.state(one("1", 1))
	p.state(one("Door", 1))
	p.state(from(9, move(9, 1)))
	for range 3 {
		p.pass(forgetAfter)
	}
	p.expect()
	p.event(call("World", "despawn", 1))
	p.event(call("World", "despawn", -1))
	p.pass(patience)
	if n := p.table.Len() + p.lives.Len() + len(p.streams) + len(p.byObject) + len(p.ofPeer); n > 0 {
		t.Errorf("%d entries are left in %+v", n, p.roster)
	}
}
