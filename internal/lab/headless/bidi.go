package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type object = map[string]any

// bidi is a session of WebDriver BiDi, which several tests may use at once.
type bidi struct {
	socket *websocket.Conn
	over   chan struct{}

	mu       sync.Mutex
	calls    int
	waiting  map[int]chan reply
	consoles map[string]func(text string) // by browsing context
}

// reply is the outcome of a call, or without an ID a line of a console.
type reply struct {
	ID             int
	Error, Message string
	Result         json.RawMessage
	Params         struct {
		Text   string
		Source struct{ Context string }
	}
}

func dialBiDi(address string) (*bidi, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, address+"/session", nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(256 << 20)
	b := &bidi{socket: socket, over: make(chan struct{}), waiting: map[int]chan reply{}, consoles: map[string]func(string){}}
	go b.read()
	if err := b.call(ctx, "session.new", object{"capabilities": object{}}, &object{}); err != nil {
		return nil, err
	}
	return b, b.call(ctx, "session.subscribe", object{"events": []string{"log.entryAdded"}}, &object{})
}

func (b *bidi) read() {
	defer close(b.over)
	for {
		var r reply
		if wsjson.Read(context.Background(), b.socket, &r) != nil {
			return
		}
		b.mu.Lock()
		if caller := b.waiting[r.ID]; caller != nil {
			caller <- r
			delete(b.waiting, r.ID)
		} else if console := b.consoles[r.Params.Source.Context]; console != nil {
			console(r.Params.Text)
		}
		b.mu.Unlock()
	}
}

// listen passes on a page's console until stop is called.
func (b *bidi) listen(page string, console func(text string)) (stop func()) {
	set := func(to func(string)) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.consoles[page] = to
	}
	set(console)
	return func() { set(nil) }
}

func (b *bidi) call(ctx context.Context, method string, params object, result any) error {
	answer := make(chan reply, 1)
	b.mu.Lock()
	b.calls++
	id := b.calls
	b.waiting[id] = answer
	b.mu.Unlock()
	if err := wsjson.Write(ctx, b.socket, object{"id": id, "method": method, "params": params}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	select {
	case r := <-answer:
		if r.Error != "" {
			return fmt.Errorf("%s: %s: %s", method, r.Error, r.Message)
		}
		return json.Unmarshal(r.Result, result)
	case <-b.over:
		return fmt.Errorf("%s: the browser has gone", method)
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, ctx.Err())
	}
}
