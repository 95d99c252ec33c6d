//go:build js && wasm

// Command wasm is relay connect for a page: it unwraps the envelope and
// rebuilds the game's messages from frames. web/src/program.js runs one instance
// for each connection, and describes the calls that go each way.
package main

import (
	"context"
	"errors"
	"syscall/js"

	"snaprelay/adapters"
	"snaprelay/internal/edge/rebuild"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/world"
)

// revision numbers the calls between this program and program.js.
const revision = 2

func main() {
	program := js.ValueOf(map[string]any{"revision": revision, "marker": tunnel.Marker})
	page := page{program}
	s := &session{page: page, carrier: newCarrier(page)}
	export := func(name string, f func(args []js.Value) any) {
		program.Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any { return f(args) }))
	}
	export("arrive", func(args []js.Value) any { s.carrier.arrive(messageOf(args)); return nil })
	export("end", func([]js.Value) any { s.carrier.end(); return nil })
	export("send", func(args []js.Value) any { return s.send(messageOf(args)) })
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

// session is one connection. The page calls in only while run is waiting, so nothing needs a lock.
type session struct {
	page    page
	carrier *carrier
	game    adapters.Conn
}

func (s *session) run(hello adapters.Hello, maxMessage int) {
	// The page keeps the time limit, and ends the carrier when it gives up.
	conn, welcome, err := tunnel.Dial(context.Background(), s.carrier.dial, hello, maxMessage)
	if err == nil {
		s.game, err = rebuild.Wrap(conn, welcome, func(err error) { s.page.call("dropped", err.Error()) })
	}
	if err == nil {
		s.page.call("joined", rebuild.TakesDivisors(welcome))
		err = s.deliver()
	}
	s.page.call("ended", reasonOf(err))
}

func (s *session) deliver() (err error) {
	var messages []world.Message
	for {
		messages, err = s.game.Receive(messages[:0])
		for _, m := range messages {
			s.page.pass("deliver", m)
		}
		if err != nil {
			return err
		}
		<-s.game.Ready()
	}
}

func (s *session) send(m world.Message) bool {
	defer s.game.Flush()
	return s.game.Send(m) == nil
}

// reasonOf is empty when there is nothing to add to what the page knows of the carrier's end.
func reasonOf(err error) string {
	ended, ok := errors.AsType[*adapters.Ended](err)
	switch {
	case !ok:
		return err.Error()
	case ended.Cause != nil:
		return ended.Cause.Error()
	}
	return ""
}
