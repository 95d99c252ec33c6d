// Package tunnel is the envelope between a relay and the player's end of it.
// It carries a game's connection, and the relay's own messages, over any transport.
//
// A game may use the connect data and all 255 channels, so each message starts
// with a byte that says whose it is. A game's message keeps its channel and its
// delivery mode on the carrier, and with them its ordering.
package tunnel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/world"
)

// Marker is the connect data of a connection that carries the envelope. No Godot peer id has the top bit set.
const Marker = 0xD34C1A7E

// Version is the version of the envelope, and of the frames in it.
const Version = frame.Version

// mostEarlyBytes bounds what may overtake the other end's greeting.
const mostEarlyBytes = 8 << 20

// hello is the dialing end's greeting.
type hello struct {
	Version  int    `json:"version"`
	Data     uint32 `json:"data"`
	Channels int    `json:"channels"`
}

// Welcome is the relay's answer.
type Welcome struct {
	Version int    `json:"version"`
	Game    string `json:"game"`
	// Settings is what the player's end must know of the game to rebuild its messages.
	Settings json.RawMessage `json:"settings,omitempty"`
	// Frames is nil unless the game's state travels in frames.
	Frames *frame.Settings `json:"frames,omitempty"`
	// Compression and Dictionary apply to every other message, in both directions. Compressing sets them.
	Compression string `json:"compression,omitempty"`
	Dictionary  []byte `json:"dictionary,omitempty"`

	compressor compressor
}

// Accept answers the greeting on a carrier whose connect data is Marker. The
// connection that it returns must be closed even after an error, which is fit to show to the player.
func Accept(ctx context.Context, carrier adapters.Conn, welcome Welcome, maxMessage int) (*Conn, error) {
	c := newConn(carrier, maxMessage)
	var asked hello
	if err := c.await(ctx, kindHello, &asked); err != nil {
		return c, fmt.Errorf("no greeting from relay connect: %w", err)
	}
	if asked.Version != Version {
		return c, fmt.Errorf("the relay speaks protocol version %d and the player's end version %d: upgrade the older one", Version, asked.Version)
	}
	if asked.Channels < 1 || asked.Channels > carrier.Hello().Channels {
		return c, fmt.Errorf("%d channels do not fit a connection with %d", asked.Channels, carrier.Hello().Channels)
	}
	c.hello = adapters.Hello{Data: asked.Data, Channels: asked.Channels}
	welcome.Version, c.frames = Version, welcome.Frames != nil
	return c, c.greet(kindWelcome, welcome)
}

// Dial opens a game's connection through a relay.
func Dial(ctx context.Context, dial adapters.Dialer, game adapters.Hello, maxMessage int) (*Conn, Welcome, error) {
	var welcome Welcome
	carrier, err := dial(ctx, adapters.Hello{Data: Marker, Channels: game.Channels})
	if err != nil {
		return nil, welcome, err
	}
	c := newConn(carrier, maxMessage)
	c.hello = game
	if err = c.greet(kindHello, hello{Version, game.Data, game.Channels}); err == nil {
		err = c.await(ctx, kindWelcome, &welcome)
	}
	switch {
	case c.reason != nil && err != nil:
		err = c.reason
	case errors.As(err, new(*adapters.Ended)):
		err = fmt.Errorf("it hung up before the greeting, as a full relay does: %w", err)
	case err != nil:
		err = fmt.Errorf("it accepted the connection and did not answer as a relay; is that the game's own port? %w", err)
	case welcome.Version != Version:
		err = fmt.Errorf("the relay speaks protocol version %d and this program version %d: upgrade the older one", welcome.Version, Version)
	default:
		c.frames = welcome.Frames != nil
		return c, welcome, nil
	}
	c.Close(ctx, 0)
	return nil, welcome, err
}

func (c *Conn) greet(kind byte, greeting any) error {
	body, err := json.Marshal(greeting)
	if err != nil {
		return err
	}
	defer c.Flush()
	return c.sendControl(kind, body)
}

// await reads the other end's greeting. Whatever else arrives is kept for Receive.
func (c *Conn) await(ctx context.Context, kind byte, greeting any) error {
	bytes := 0
	for {
		seen := len(c.raw)
		var ended error
		c.raw, ended = c.Conn.Receive(c.raw)
		for i := seen; i < len(c.raw); i++ {
			m := c.raw[i]
			if len(m.Data) > 0 && m.Channel == 0 && m.Delivery == world.Reliable {
				c.raw = append(c.raw[:i], c.raw[i+1:]...)
				return c.readGreeting(m.Data, kind, greeting)
			}
			if bytes += len(m.Data) + 64; bytes > mostEarlyBytes {
				return errors.New("too much arrived before it")
			}
		}
		if ended != nil {
			return ended
		}
		select {
		case <-c.Ready():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Conn) readGreeting(data []byte, kind byte, greeting any) error {
	switch data[0] {
	case kind:
		return json.Unmarshal(data[1:], greeting)
	case kindReason:
		c.noteReason(data[1:])
		return c.reason
	}
	return fmt.Errorf("its first message starts with byte %d", data[0])
}
