package tunnel

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/memory"
	"snaprelay/frame"
	"snaprelay/world"
)

const testLimit = 4 << 20

var game = adapters.Hello{Data: 77, Channels: 255}

// dialAgainst returns the error of dialing a listener whose end runs serve. The hello leaves after pause.
func dialAgainst(t *testing.T, pause time.Duration, serve func(context.Context, adapters.Conn)) (err error) {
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
		dial := func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
			defer time.Sleep(pause)
			return listener.Dial(ctx, hello)
		}
		_, _, err = Dial(ctx, dial, game, testLimit)
	})
	return err
}

func TestDialSaysWhatAnsweredInstead(t *testing.T) {
	for want, serve := range map[string]func(context.Context, adapters.Conn){
		"game's own port": func(_ context.Context, carrier adapters.Conn) {
			_ = carrier.Send(world.Message{Data: []byte{1, 0, 0}})
			carrier.Flush()
		},
		"did not answer as a relay":                            func(context.Context, adapters.Conn) {},
		"full relay":                                           func(ctx context.Context, carrier adapters.Conn) { carrier.Close(ctx, 0) },
		"the relay speaks protocol version 999":                welcoming(`{"version":999,"game":7}`),
		`upgrade the relay client: json: unknown field "wind"`: welcoming(versioned(`"frames":{"wind":1}`)),
		`compression "lz4" is unknown`:                         welcoming(versioned(`"compression":"lz4"`)),
		"dictionary is larger than 128 KiB":                    welcoming(versioned(`"compression":"s2","dictionary":"` + strings.Repeat("A", 200_000) + `"`)),
		`says "go\x1baway"`:                                    refusing("go\x1baway"),
	} {
		if err := dialAgainst(t, 0, serve); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to mention %s", err, want)
		}
	}
}

func TestDialReadsTheReasonOfARelayThatHungUpBeforeTheHello(t *testing.T) {
	if err := dialAgainst(t, time.Second, refusing("no room")); err == nil || !strings.Contains(err.Error(), "no room") {
		t.Errorf("got %v, want the relay's reason", err)
	}
}

func TestAcceptSaysWhatIsWrongWithAHello(t *testing.T) {
	for greeting, want := range map[string]string{
		`{"version":999,"channels":"any"}`:   "the relay client speaks protocol version 999 and the relay version",
		versioned(`"channels":2,"cipher":1`): `so upgrade the relay: json: unknown field "cipher"`,
		versioned(`"channels":256`):          "256 channels do not fit",
		`hello`:                              "cannot be read",
	} {
		carrier := &tape{messages: []world.Message{{Data: append([]byte{kindHello}, greeting...)}}}
		if _, err := Accept(t.Context(), carrier, Welcome{}, testLimit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to mention %s", err, want)
		}
	}
}

func versioned(members string) string { return fmt.Sprintf(`{"version":%d,%s}`, Version, members) }

func welcoming(greeting string) func(context.Context, adapters.Conn) {
	return func(_ context.Context, carrier adapters.Conn) {
		_ = newConn(carrier, testLimit).greet(kindWelcome, json.RawMessage(greeting), "")
	}
}

func refusing(reason string) func(context.Context, adapters.Conn) {
	return func(ctx context.Context, carrier adapters.Conn) {
		c := newConn(carrier, testLimit)
		c.Explain(reason)
		c.Close(ctx, 0)
	}
}

// The golden file has a hello and a welcome, each on a line without its first byte.
func TestGreetingsMatchTheGoldenSample(t *testing.T) {
	golden, err := os.ReadFile("testdata/greetings.jsonl")
	must(t, err)
	asked, answered, _ := strings.Cut(strings.TrimSpace(string(golden)), "\n")
	want := []world.Message{{Data: []byte("\x10" + asked)}, {Data: []byte("\x11" + answered)}}
	welcome := compressing(t, Zstd, []byte("words that events repeat"))
	welcome.Game, welcome.Frames = "tessera", &frame.Settings{
		Tolerance: world.Deviation{Position: 0.001, Rotation: 0.01}, TickRate: 60, Gravity: world.Vec3{0, -9.81, 0},
		LongestGap: 300 * time.Millisecond, Inactivity: 251 * time.Millisecond,
	}

	player, relay := &tape{messages: want[1:]}, &tape{messages: want[:1]}
	_, heard, err := Dial(t.Context(), func(context.Context, adapters.Hello) (adapters.Conn, error) { return player, nil }, game, testLimit)
	must(t, err)
	accepted, err := Accept(t.Context(), relay, welcome, testLimit)
	must(t, err)
	want[0].Data = []byte("\x10" + asked + "\n") // the sample is of revision 1, which the relay must answer in kind
	if got := append(player.sent, relay.sent...); !reflect.DeepEqual(got, want) {
		t.Errorf("the greetings are\n%s\n%s", got[0].Data[1:], got[1].Data[1:])
	}
	heard.compressor, welcome.compressor, welcome.Version = nil, nil, Version
	if accepted.Hello() != game || !reflect.DeepEqual(heard, welcome) {
		t.Errorf("the relay read %+v, and the player's end %+v", accepted.Hello(), heard)
	}
}
