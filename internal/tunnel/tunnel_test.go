package tunnel

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/world"
)

const testLimit = 4 << 20

var game = adapters.Hello{Data: 77, Channels: 255}

// dialAgainst returns the error of dialing a listener whose end runs serve.
func dialAgainst(t *testing.T, serve func(context.Context, adapters.Conn)) (err error) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		listener := memory.Listen(memory.Options{})
		defer listener.Close()
		go func() {
			if carrier, err := listener.Accept(ctx); err == nil {
				serve(ctx, carrier)
			}
		}()
		_, _, err = Dial(ctx, listener.Dial, game, testLimit)
	})
	return err
}

func TestDialSaysWhatAnsweredInstead(t *testing.T) {
	for want, serve := range map[string]func(context.Context, adapters.Conn){
		"game's own port": func(_ context.Context, carrier adapters.Conn) {
			_ = carrier.Send(world.Message{Data: []byte{1, 0, 0}})
			carrier.Flush()
		},
		"did not answer as a relay": func(context.Context, adapters.Conn) {},
		"full relay":                func(ctx context.Context, carrier adapters.Conn) { carrier.Close(ctx, 0) },
		"version 9": func(_ context.Context, carrier adapters.Conn) {
			_ = newConn(carrier, testLimit).greet(kindWelcome, Welcome{Version: 9})
		},
		`says "go\x1baway"`: func(ctx context.Context, carrier adapters.Conn) {
			c := newConn(carrier, testLimit)
			c.Explain("go\x1baway")
			c.Close(ctx, 0)
		},
	} {
		if err := dialAgainst(t, serve); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to mention %s", err, want)
		}
	}
}

// feed is a carrier that delivers what it is given.
type feed struct {
	adapters.Conn
	messages []world.Message
}

func (f *feed) Hello() adapters.Hello    { return game }
func (f *feed) Send(world.Message) error { return nil }
func (f *feed) Flush()                   {}

func (f *feed) Receive(into []world.Message) ([]world.Message, error) {
	into, f.messages = append(into, f.messages...), nil
	return into, &adapters.Ended{}
}

func FuzzEnvelope(f *testing.F) {
	f.Add([]byte("\x10"+`{"version":1,"data":7,"channels":2}`), []byte{kindPiece, 1, 2}, []byte{kindLast, 3})
	f.Add([]byte{kindReason, 'x'}, []byte{kindGame}, []byte{})
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		const limit = 64
		carrier := &feed{messages: []world.Message{{Data: a}, {Data: b}, {Data: c}, {Data: b}, {Data: c}}}
		conn, err := Accept(t.Context(), carrier, Welcome{}, limit)
		if err != nil {
			return
		}
		messages, _ := conn.Receive(nil)
		for _, m := range messages {
			if len(m.Data) > limit {
				t.Fatalf("a message of %d bytes passed the limit", len(m.Data))
			}
		}
	})
}
