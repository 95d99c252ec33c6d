package protocol

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"snaprelay/adapters/enet/internal/buffer"
	"snaprelay/adapters/enet/internal/wire"
	"snaprelay/world"
)

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestWhatTheOtherEndCanLeaveWaitingIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("measures the heap after many datagrams")
	}
	const limit, commands = 1 << 20, 255 * 600
	piece := func(kind wire.Kind, i int, count, total uint32) wire.Command {
		return wire.Command{Kind: kind, Channel: uint8(i % 255), Place: uint16(2 + i/255), Count: count, Total: total, Payload: []byte{1}}
	}
	for name, c := range map[string]struct {
		ends    bool
		command func(i int) wire.Command
	}{
		"empty reliable messages behind a gap":  {true, func(i int) wire.Command { return wire.Command{Kind: wire.SendReliable, Number: uint16(2 + i)} }},
		"empty sequenced messages behind a gap": {true, func(int) wire.Command { return wire.Command{Kind: wire.SendUnreliable, Number: 1, Place: 1} }},
		"first pieces of large messages":        {true, func(i int) wire.Command { return piece(wire.SendFragment, i, mostNumbers, limit) }},
		"first pieces of small messages":        {true, func(i int) wire.Command { return piece(wire.SendFragment, i, 2, 2) }},
		"first pieces of unreliable messages":   {false, func(i int) wire.Command { return piece(wire.SendUnreliableFragment, i, 2, 2000) }},
		"a message over the limit":              {true, func(i int) wire.Command { return piece(wire.SendFragment, i, 2, limit+1) }},
		"too many pieces":                       {false, func(i int) wire.Command { return piece(wire.SendFragment, i, limit, limit) }},
		"pieces that overlap": {true, func(i int) wire.Command {
			return wire.Command{Kind: wire.SendFragment, Place: 1, Count: 2, Index: uint32(i % 2), Total: 2, Payload: []byte{1}}
		}},
		"a gap that is filled, on one channel after another": {false, func(i int) wire.Command {
			return wire.Command{Kind: wire.SendReliable, Channel: uint8(i / 600), Number: uint16(600 - i%600)}
		}},
		"sequenced messages that are let go, on one channel after another": {false, func(i int) wire.Command {
			return wire.Command{Kind: []wire.Kind{wire.SendUnreliable, wire.SendReliable}[i%600/300], Channel: uint8(i / 600), Number: uint16(1 + i%300), Place: 1}
		}},
		"pings": {false, func(i int) wire.Command { return wire.Command{Kind: wire.Ping, Reliable: true, Number: uint16(i)} }},
		"throttle settings": {false, func(int) wire.Command {
			return wire.Command{Kind: wire.ThrottleConfigure, Reliable: true, Offer: wire.Offer{Throttle: DefaultThrottle}}
		}},
	} {
		a, b := listener(t), listener(t)
		a.terms, b.config.MaxMessage, b.config.MaxWaiting = Terms{Channels: 255, MTU: 1400}, limit, limit
		n := join(t, 1, a.call(0), b, path{})
		n.connect()
		before, most := heap(), 0
		for i := 0; i < commands && b.open(); i++ {
			command := c.command(i)
			b.deliver(n.now, a.format.Seal(nil, wire.Header{Slot: 7, Timed: true}, a.ID(), command.Append(nil), &a.out.Scratch))
			if b.emit(n.now); i == 3000 || i == commands-1 {
				most = max(most, heap()-before)
			}
			b.messages = nil
		}
		if b.open() == c.ends || c.ends && b.failure == nil || most > limit*5/4 {
			t.Errorf("%s: it held %d bytes, and its failure is %v", name, most, b.failure)
		}
	}
}

func TestNoAllocationPerMessageOnceWarm(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools")
	}
	for _, format := range []wire.Format{{}, {Codec: wire.Range, Checksum: true}, {Codec: wire.FastLZ}} {
		n, a, b := connected(t, path{})
		a.SetFormat(format)
		b.SetFormat(format)
		messages := []world.Message{
			numbered(0, 100, world.Reliable, 0), numbered(1, 100, world.Sequenced, 0), numbered(2, 100, world.Unsequenced, 1), numbered(3, 4000, world.Reliable, 1),
		}
		allocations := testing.AllocsPerRun(200, func() {
			n.now += 10 * ms
			for _, m := range messages {
				a.send(m)
			}
			for _, d := range a.emit(n.now) {
				b.deliver(n.now, d)
			}
			for _, d := range b.emit(n.now) {
				a.deliver(n.now, d)
			}
			if len(b.messages) != len(messages) {
				t.Fatalf("%d messages came", len(b.messages))
			}
			for _, m := range b.messages {
				buffer.Put(m.Data)
			}
			b.messages = b.messages[:0]
		})
		if allocations != 0 {
			t.Errorf("%+v: %v allocations for each batch", format, allocations)
		}
	}
}
