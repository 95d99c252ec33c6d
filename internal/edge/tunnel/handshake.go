// Package tunnel is the envelope between a relay and the player's end of it.
// It carries a game's connection, and the relay's own messages, over any transport.
//
// A game may use the connect data and all 255 channels, so each message starts
// with a byte that says whose it is. A game's message keeps its channel and its
// delivery mode on the carrier, and with them its ordering.
package tunnel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"snaprelay/adapters"
	"snaprelay/frame"
	"snaprelay/world"
)

// Marker is the connect data of a connection that carries the envelope. Its top bit keeps it apart from peer ids, which are positive.
const Marker = 0xD34C1A7E

// Version is the version of the envelope, and of the frames in it.
const Version = frame.Version

// A revision adds to a version what the ends use only if both know it. Revision 1 refuses unknown
// fields, so a hello states its own in the white space after its JSON: a line feed for each revision past the first.
const (
	revision        = 2
	bundlesRevision = 2
	termsRevision   = 2
	// heldMark, before the line feeds, says that the game's handshake is waiting for the welcome.
	heldMark = " "
)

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

	// Revision is the lesser of the two ends', and is left out if that is 1.
	Revision int `json:"revision,omitempty"`
	// Terms are the host's, if the welcome was held for them.
	Terms *terms `json:"terms,omitempty"`

	// Bundles is nil unless envelopes travel in bundles.
	Bundles *Bundling `json:"bundles,omitempty"`
	// Motion says that the game's state travels in packets of motion. It needs bundles, and then takes the place of Frames.
	Motion bool `json:"motion,omitempty"`

	compressor compressor
	sample     []byte // the dictionary's content
}

// Accept answers the greeting on a carrier whose connect data is Marker. The
// connection that it returns must be closed even after an error, which is fit to show to the player.
// If the game's handshake is held at the other end, so is this connection, and the welcome waits for Declare.
func Accept(ctx context.Context, carrier adapters.Conn, welcome Welcome, maxMessage int) (*Conn, error) {
	return newConn(carrier, maxMessage).accept(ctx, welcome)
}

func (c *Conn) accept(ctx context.Context, welcome Welcome) (*Conn, error) {
	carrier := c.Conn
	greeting, err := c.await(ctx, kindHello)
	if err != nil {
		return c, fmt.Errorf("no greeting from relay connect: %w", err)
	}
	var asked hello
	if err := readGreeting(greeting, &asked, "the relay client", "the relay"); err != nil {
		return c, err
	}
	if asked.Channels < 1 || asked.Channels > carrier.Hello().Channels {
		return c, fmt.Errorf("%d channels do not fit a connection with %d", asked.Channels, carrier.Hello().Channels)
	}
	c.hello = adapters.Hello{Data: asked.Data, Channels: asked.Channels}
	welcome.Version, c.compressor = Version, welcome.compressor
	trailer := greeting[bytes.LastIndexByte(greeting, '}')+1:]
	if c.revision = min(1+bytes.Count(trailer, []byte("\n")), revision); c.revision > 1 {
		welcome.Revision = c.revision
	}
	if c.revision < bundlesRevision {
		welcome.Bundles = nil
	}
	if welcome.Motion = welcome.Motion && welcome.Bundles != nil; welcome.Motion {
		welcome.Frames = nil
	}
	if welcome.Frames == nil {
		welcome.Settings = nil
	}
	c.frames, c.motion = welcome.Frames != nil || welcome.Motion, welcome.Motion
	c.startBundles(welcome, true)
	if c.welcome = welcome; c.revision >= termsRevision && bytes.HasPrefix(trailer, []byte(heldMark)) {
		c.stage = unwelcomed
		return c, nil
	}
	return c, c.sendWelcome()
}

func (c *Conn) sendWelcome() error {
	if err := c.greet(kindWelcome, c.welcome, ""); err != nil {
		return fmt.Errorf("the relay cannot send its settings, with a dictionary of %d bytes: %w", len(c.welcome.Dictionary), err)
	}
	return nil
}

// Dial opens a game's connection through a relay. For a held caller it returns once the host has answered, if the relay can tell.
func Dial(ctx context.Context, dial adapters.Dialer, game adapters.Hello, maxMessage int) (*Conn, Welcome, error) {
	caller := adapters.CallerOf(ctx)
	caller.Terms.Format = adapters.Format{} // the relay need not speak the game's
	carrier, err := dial(adapters.OnBehalfOf(ctx, caller), adapters.Hello{Data: Marker, Channels: game.Channels})
	if err != nil {
		return nil, Welcome{}, err
	}
	c := newConn(carrier, maxMessage)
	c.hello = game
	if c.below != nil {
		c.below.Declare(adapters.Terms{Incoming: caller.Terms.Incoming, Outgoing: caller.Terms.Outgoing})
	}
	var (
		greeting []byte
		welcome  Welcome
	)
	// A relay that has already hung up may have said why.
	if err = c.sendHello(caller.Held); err == nil || errors.As(err, new(*adapters.Ended)) {
		greeting, err = c.await(ctx, kindWelcome)
	}
	switch {
	case c.reason != nil:
		err = c.reason
	case errors.As(err, new(*adapters.Ended)):
		err = fmt.Errorf("it hung up before the greeting, as a full relay does: %w", err)
	case caller.Held && ctx.Err() != nil:
		err = fmt.Errorf("it accepted the connection and sent no welcome: its game host is not answering, or that is the game's own port: %w", err)
	case err != nil:
		err = fmt.Errorf("it accepted the connection and did not answer as a relay; is that the game's own port? %w", err)
	default:
		if welcome, err = readWelcome(greeting); err == nil {
			c.follow(welcome)
			return c, welcome, nil
		}
		c.Explain(err.Error())
	}
	c.Close(ctx, 0)
	return nil, welcome, err
}

func (c *Conn) sendHello(held bool) error {
	trailer := strings.Repeat("\n", revision-1)
	if held {
		trailer = heldMark + trailer
	}
	return c.greet(kindHello, hello{Version, c.hello.Data, c.hello.Channels}, trailer)
}

func (c *Conn) follow(welcome Welcome) {
	c.frames, c.compressor, c.revision = welcome.Frames != nil || welcome.Motion, welcome.compressor, min(max(welcome.Revision, 1), revision)
	c.startBundles(welcome, false)
	if t := welcome.Terms; t != nil && c.revision >= termsRevision {
		c.hello.Channels = min(c.hello.Channels, cmp.Or(int(t.Channels), c.hello.Channels))
		c.stage = unconfirmed
		c.hear(*t)
	}
}

func readWelcome(greeting []byte) (welcome Welcome, err error) {
	if err := readGreeting(greeting, &welcome, "the relay", "the relay client"); err != nil {
		return welcome, err
	}
	if welcome, err = welcome.Compressing(welcome.Compression, welcome.Dictionary); err != nil {
		return welcome, fmt.Errorf("the relay has settings that the relay client cannot use: %w", err)
	}
	return welcome, nil
}

// readGreeting looks at the version first, since the rest may mean anything in another one.
// An unknown setting is an error: ignoring it would garble what follows.
func readGreeting(greeting []byte, into any, sender, reader string) error {
	var stated struct {
		Version int `json:"version"`
	}
	if err := unmarshal(greeting, &stated); err != nil {
		return fmt.Errorf("the greeting of %s cannot be read: %.100w", sender, err)
	}
	if stated.Version != Version {
		return fmt.Errorf("%s speaks protocol version %d and %s version %d: upgrade the older one", sender, stated.Version, reader, Version)
	}
	if err := unmarshalKnown(greeting, into); err != nil {
		return fmt.Errorf("%s has settings that %s does not know, so upgrade %[2]s: %.100w", sender, reader, err)
	}
	return nil
}

func (c *Conn) greet(kind byte, greeting any, trailer string) error {
	body, err := marshal(greeting)
	if err != nil {
		return err
	}
	defer c.Flush()
	return c.sendControl(kind, append(body, trailer...))
}

// await returns the other end's greeting. Whatever else arrives is kept for Receive.
func (c *Conn) await(ctx context.Context, kind byte) ([]byte, error) {
	early := 0
	for {
		seen := len(c.raw)
		var ended error
		c.raw, ended = c.Conn.Receive(c.raw)
		for i := seen; i < len(c.raw); i++ {
			m := c.raw[i]
			if len(m.Data) > 0 && m.Channel == 0 && m.Delivery == world.Reliable {
				c.raw = slices.Delete(c.raw, i, i+1)
				return c.openGreeting(m.Data, kind)
			}
			if early += len(m.Data) + 64; early > mostEarlyBytes {
				return nil, errors.New("too much arrived before it")
			}
		}
		if ended != nil {
			return nil, ended
		}
		if c.virtual != nil {
			c.virtual.Wait()
			continue
		}
		select {
		case <-c.Conn.Ready():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Conn) openGreeting(data []byte, kind byte) ([]byte, error) {
	switch data[0] {
	case kind:
		return data[1:], nil
	case kindReason:
		c.noteReason(data[1:])
		return nil, c.reason
	}
	return nil, fmt.Errorf("its first message starts with byte %d", data[0])
}
