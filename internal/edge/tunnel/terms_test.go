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

func acceptHello(t testing.TB, trailer string) (*Conn, *tape) {
	carrier := &tape{messages: []world.Message{{Data: []byte("\x10" + versioned(`"channels":9`) + trailer)}}}
	c, err := Accept(t.Context(), carrier, Welcome{Game: "none"}, testLimit)
	if err != nil {
		t.Fatal(err)
	}
	return c, carrier
}

func TestTheRelayAnswersInTheLesserRevision(t *testing.T) {
	const first, second = `{"version":1,"game":"none"}`, `{"version":1,"game":"none","revision":2}`
	const later = "\x13" + `{"incoming":5000}`
	for trailer, want := range map[string][]string{
		"":         {"\x11" + first},
		" ":        {"\x11" + first},
		"\n":       {"\x11" + second, later},
		"\n\n\n\n": {"\x11" + second, later},
		" \n":      {"\x11" + `{"version":1,"game":"none","revision":2,"terms":{"channels":3,"mtu":900,"incoming":5000}}`},
	} {
		c, carrier := acceptHello(t, trailer)
		for range 2 {
			c.Declare(adapters.Terms{Channels: 3, MTU: 900, Incoming: 5000})
		}
		var got []string
		for _, m := range carrier.sent {
			got = append(got, string(m.Data))
		}
		if strings.Join(got, "|") != strings.Join(want, "|") {
			t.Errorf("after %q the relay sent %q, want %q", trailer, got, want)
		}
	}
}

func TestAHeldHandshakeCrossesTheEnvelope(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := memory.Listen(memory.Options{})
		defer listener.Close()
		var player *Conn
		go func() {
			var err error
			if player, _, err = Dial(adapters.OnBehalfOf(context.Background(), adapters.Caller{Held: true}), listener.Dial, game, testLimit); err != nil {
				t.Error(err)
			}
		}()
		carrier, err := listener.Accept(t.Context())
		must(t, err)
		relay, err := Accept(t.Context(), carrier, Welcome{}, testLimit)
		must(t, err)
		settle := func(c *Conn) {
			time.Sleep(time.Second)
			synctest.Wait()
			if got, err := c.Receive(nil); len(got) > 0 || err != nil {
				t.Fatalf("the game got %v, %v", got, err)
			}
		}
		if settle(relay); player != nil || relay.Open() {
			t.Fatal("the handshake was not held")
		}

		host := adapters.Terms{Channels: 4, MTU: 1000, Incoming: 7000, Outgoing: 8000}
		relay.Declare(host)
		if settle(relay); player.Terms() != host || player.Hello().Channels != 4 || relay.Hello().Channels != 4 || player.Open() || relay.Open() {
			t.Fatalf("the player's end has %+v; open: %v and %v", player.Terms(), player.Open(), relay.Open())
		}
		player.Declare(adapters.Terms{})
		if settle(relay); !player.Open() || !relay.Open() {
			t.Fatal("the handshake was not completed")
		}

		one, another := adapters.Throttle{Interval: time.Second, Acceleration: 1}, adapters.Throttle{Interval: time.Minute, Deceleration: 9}
		for _, step := range []struct {
			from, to *Conn
			terms    adapters.Terms
		}{
			{player, relay, adapters.Terms{Incoming: 3000, Throttle: one}},
			{relay, player, adapters.Terms{Outgoing: 1, Throttle: another}},
			{player, relay, adapters.Terms{Throttle: one}},
		} {
			step.from.Declare(step.terms)
			settle(step.to)
			if got := step.to.Terms(); got.Incoming != step.terms.Incoming || got.Outgoing != step.terms.Outgoing || got.Throttle != step.terms.Throttle {
				t.Errorf("%+v arrived as %+v", step.terms, got)
			}
		}
	})
}

func TestTermsWaitForRoomInTheCarrier(t *testing.T) {
	c, carrier := acceptHello(t, "\n")
	carrier.room = 1
	c.Declare(adapters.Terms{Incoming: 1})
	c.Declare(adapters.Terms{Incoming: 2})
	carrier.room = 0
	_, err := c.Receive(nil)
	must(t, err)
	if len(carrier.sent) != 2 || string(carrier.sent[1].Data[1:]) != `{"incoming":2}` {
		t.Errorf("the carrier got %v", carrier.sent)
	}
}

func FuzzTerms(f *testing.F) {
	for _, seed := range []string{`{}`, `{"channels":200,"mtu":1,"throttle_ms":4294967295}`, `{"incoming":-1}`, `null`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		c, carrier := acceptHello(t, " \n")
		carrier.messages = []world.Message{{Data: append([]byte{kindTerms}, body...)}}
		got, _ := c.Receive(nil)
		if terms := c.Terms(); len(got) > 0 || c.Open() || terms.Channels != 9 || terms.Throttle.Interval < 0 {
			t.Errorf("the game got %v and %+v; open before its welcome: %v", got, terms, c.Open())
		}
	})
}
