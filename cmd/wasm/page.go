//go:build js && wasm

package main

import (
	"syscall/js"

	"snaprelay/world"
)

var uint8Array = js.Global().Get("Uint8Array")

// page makes the calls to JavaScript.
type page struct{ program js.Value }

func (p page) call(method string, args ...any) js.Value {
	return p.program.Get("page").Call(method, args...)
}

// pass calls a method with the arguments (bytes, channel, delivery).
func (p page) pass(method string, m world.Message) {
	bytes := uint8Array.New(len(m.Data))
	js.CopyBytesToJS(bytes, m.Data)
	p.call(method, bytes, m.Channel, uint8(m.Delivery))
}

// messageOf reads the arguments (bytes, channel, delivery).
func messageOf(args []js.Value) world.Message {
	data := make([]byte, args[0].Length())
	js.CopyBytesToGo(data, args[0])
	return world.Message{Data: data, Channel: uint8(args[1].Int()), Delivery: world.Delivery(args[2].Int())}
}
