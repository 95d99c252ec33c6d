// Standin runs the stand-in Tessera game as separate processes, to try a relay between them:
//
//	standin host --listen 127.0.0.1:7777 --trace testdata/traces/room.phyt.gz --clients 4
//	standin client --connect 127.0.0.1:7778
//
// The host ends when its replay is over and the clients have left. Each client
// prints its verdict as JSON, and exits with status 1 unless that is faultless.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/internal/lab/sim"
)

func main() {
	var commands struct {
		Host   hostCommand   `cmd:"" help:"Replay a trace to clients."`
		Client clientCommand `cmd:"" help:"Play until the host's replay is over, and judge what arrived."`
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	line := kong.Parse(&commands, kong.BindTo(ctx, (*context.Context)(nil)))
	line.FatalIfErrorf(line.Run())
}

type hostCommand struct {
	Listen  string        `default:"127.0.0.1:7777" help:"Address to listen on."`
	Trace   string        `help:"A .phyt.gz file, in place of the built-in scene."`
	Clients int           `default:"1" help:"Clients to wait for before the replay starts."`
	Replay  time.Duration `default:"7s" help:"How much of the trace to play."`
	Rest    time.Duration `default:"3s" help:"How long the world then stands still."`
	Props   sim.Props     `default:"full" enum:"full,predicted,packed" help:"Record kind of props: ${enum}."`
}

// Run prints the bound address as a line of JSON once it is listening.
func (c hostCommand) Run(ctx context.Context) error {
	if c.Rest < 0 {
		return fmt.Errorf("rest %v is negative", c.Rest)
	}
	trace, err := sim.TraceOrYard(c.Trace)
	if err != nil {
		return err
	}
	listener, err := enet.Listen(c.Listen, enet.Options{})
	if err != nil {
		return err
	}
	host := sim.StartHost(listener, sim.HostOptions{
		Trace: trace.Head(c.Replay), Clients: c.Clients, Rest: c.Rest, Props: c.Props, SendTruth: true,
	})
	if err = json.NewEncoder(os.Stdout).Encode(map[string]any{"listening": listener.Addr(), "bodies": trace.Bodies()}); err == nil {
		select {
		case <-host.Emptied():
		case <-ctx.Done():
		}
	}
	host.Close()
	return errors.Join(err, listener.Close())
}

type clientCommand struct {
	Connect string `required:"" help:"Address of the host or relay."`
}

func (c clientCommand) Run(ctx context.Context) error {
	conn, err := enet.Dialer(c.Connect, enet.Options{})(ctx, adapters.Hello{Channels: sim.Channels})
	if err != nil {
		return err
	}
	client := sim.NewClient()
	playing, leave := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- client.Play(playing, conn) }()
	select {
	case err := <-ended:
		leave()
		return errors.Join(errors.New("left before the replay was over"), err)
	case <-client.GotTruth():
	}
	verdict := client.Verdict()
	leave()
	<-ended
	return errors.Join(json.NewEncoder(os.Stdout).Encode(verdict), verdict.Err())
}
