package operations

import (
	"context"
	"testing"

	"github.com/rs/zerolog"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/conf"
	"snaprelay/games"
	"snaprelay/games/tessera"
	"snaprelay/internal/edge/tunnel"
	"snaprelay/internal/serve/pipeline"
	"snaprelay/internal/serve/server"
	"snaprelay/internal/serve/transports"
	"snaprelay/rangecoder"
	"snaprelay/world"
)

// The connect data of a player tells a faulty relay where to panic.
const (
	inDial = iota + 1
	inReceive
	inSend
	inClose
	inGreeting = tunnel.Marker
)

type faultyListener struct{ adapters.Listener }

func (l faultyListener) Accept(ctx context.Context) (adapters.Conn, error) {
	conn, err := l.Listener.Accept(ctx)
	return faultyConn{conn}, err
}

type faultyConn struct{ adapters.Conn }

func (c faultyConn) Receive(into []world.Message) ([]world.Message, error) {
	into, err := c.Conn.Receive(into)
	if fault := c.Hello().Data; fault == inGreeting || fault == inReceive && len(into) > 0 {
		panic("injected")
	}
	return into, err
}

func (c faultyConn) Send(m world.Message) error {
	if c.Hello().Data == inSend {
		panic("injected")
	}
	return c.Conn.Send(m)
}

func (c faultyConn) Close(ctx context.Context, data uint32) {
	c.Conn.Close(ctx, data)
	if c.Hello().Data != 0 {
		panic("injected")
	}
}

func TestAPanicEndsItsPlayerAlone(t *testing.T) {
	t.Parallel()
	r := &rig{t: t, host: hostOn(t, anyPort)}
	upstream := enet.Dialer(r.host.Addr().String(), enet.Options{})
	var err error
	r.Server, err = server.StartOn(configFor(t, "{address: '"+r.host.Addr().String()+"'}", "", conf.ENet), zerolog.New(&r.log),
		func(ctx context.Context, hello adapters.Hello) (adapters.Conn, error) {
			if hello.Data == inDial {
				panic("injected")
			}
			return upstream(ctx, hello)
		}, faultyListener{hostOn(t, anyPort)})
	must(t, err)
	t.Cleanup(r.stop)
	bystander := r.join(conf.ENet)

	for fault, provoke := range map[uint32]func(client *peer){
		inGreeting: func(*peer) {},
		inDial:     func(*peer) {},
		inReceive:  func(client *peer) { host := r.accept(); client.send(events(1, 10)...); host.awaitEnd() },
		inSend:     func(*peer) { host := r.accept(); host.send(events(1, 10)...); host.awaitEnd() },
		inClose:    func(*peer) { r.accept().leave(patience) },
	} {
		conn, err := transports.Dialer(r.endpoint(conf.ENet), transports.Options{})(patient(t), adapters.Hello{Data: fault, Channels: 2})
		must(t, err)
		client := newPeer(t, conn)
		provoke(client)
		client.awaitEnd()
		r.awaitPlayers(1)
		bystander.expectServed()
	}
	for _, frame := range []string{"faultyConn.Receive", "faultyConn.Send", "faultyConn.Close", "tunnel.Accept", "TestAPanicEndsItsPlayerAlone.func"} {
		r.awaitLog(`"level":"error"`, "injected", frame)
	}
	must(t, r.Live())
}

// brokenGame has sessions that cannot be closed.
type brokenGame struct{ games.Game }

func (g brokenGame) Join(table *world.Table, tolerance world.Deviation) games.Session {
	return brokenSession{g.Game.Join(table, tolerance)}
}

type brokenSession struct{ games.Session }

func (brokenSession) Close() { panic("injected") }

func TestAGameThatPanicsWhileClosingStillLetsBothEndsGo(t *testing.T) {
	t.Parallel()
	front, r := hostOn(t, anyPort), &rig{t: t, host: hostOn(t, anyPort)}
	dialed, err := enet.Dialer(front.Addr().String(), enet.Options{})(patient(t), twoChannels)
	must(t, err)
	client := newPeer(t, dialed)
	conn, err := front.Accept(patient(t))
	must(t, err)
	cfg := configFor(t, "{address: '"+r.host.Addr().String()+"'}", "game: tessera", conf.ENet)
	game := tessera.Game{NewCoder: func() tessera.Coder { return new(rangecoder.Coder) }}
	loop := pipeline.New(conn, pipeline.Options{
		Dial: transports.Dialer(cfg.Upstream, transports.Options{}), Game: brokenGame{game}, Log: zerolog.New(&r.log),
		Shaping: cfg.Listen[0].Shaping, Policy: cfg.Listen[0].Policy, Limits: cfg.Limits,
	})
	go loop.Run(t.Context())
	p := player{client, r.accept()}
	p.expectServed()
	loop.Kick()
	p.client.awaitEnd()
	p.host.awaitEnd()
	r.awaitLog("injected", "brokenSession.Close")
}
