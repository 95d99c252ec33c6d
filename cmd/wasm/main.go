//go:build js && wasm

// Command wasm is relay connect for a page: it unwraps the envelope and
// rebuilds the game's messages from frames. web/src/program.js runs one instance
// for each connection, and describes the calls that go each way.
//
// The build tag lean makes frames.wasm, which leaves out all that can be done without. frames-full.wasm has every game.
package main

import (
	"syscall/js"

	"snaprelay/adapters"
	"snaprelay/cmd/wasm/internal/outbox"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// revision numbers the calls between this program and program.js.
const revision = 5

func main() {
	program := js.ValueOf(map[string]any{"revision": revision, "marker": tunnel.Marker})
	s := newSession(page{program})
	export := func(name string, f func(args []js.Value) any) {
		program.Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any { return f(args) }))
	}
	export("arrive", func(args []js.Value) any { s.carrier.arrive(messageOf(args)); return nil })
	export("end", func([]js.Value) any { s.carrier.end(); return nil })
	export("send", func(args []js.Value) any { return s.send(messageOf(args)) })
	export("hasRoom", func(args []js.Value) any { return s.hasRoom(args[0].Int(), world.Delivery(args[1].Int())) })
	export("buffered", func([]js.Value) any { return withOutbox(s, (*outbox.Outbox).Buffered) })
	export("flush", func([]js.Value) any { return withOutbox(s, func(o *outbox.Outbox) any { o.Flush(); return nil }) })
	export("close", func(args []js.Value) any { s.leaving <- uint32(args[0].Int()); return nil })
	export("setDivisor", func(args []js.Value) any {
		return s.send(rebuild.Divisor(world.Key(args[0].Int())<<32|world.Key(args[1].Int()), uint8(args[2].Int())))
	})
	export("join", func(args []js.Value) any {
		go s.run(adapters.Hello{Data: uint32(args[0].Int()), Channels: args[1].Int()}, args[2].Int())
		return nil
	})
	js.Global().Set("program", program)
	// The instance is collected with its connection. After an exit, the runtime's pending timers would throw.
	select {}
}
