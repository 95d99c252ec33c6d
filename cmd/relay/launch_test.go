package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
	"snaprelay/world"
)

const (
	lastWords   = 20
	goodbyeData = 42
	gameStatus  = 7
)

// standInGame joins the address on its standard input and says hello. At a signal it sends its last words and exits.
// Its argument changes that: a "rude" game says no goodbye, and a "deaf" one stays.
func standInGame() {
	manner, ctx := os.Args[1], context.Background()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var address string
	if _, err := fmt.Scanln(&address); err != nil {
		panic(err)
	}
	conn, err := enet.Dialer(address, enet.Options{})(ctx, adapters.Hello{Channels: 1})
	if err != nil {
		panic(err)
	}
	say := func(text string) {
		if err := conn.Send(world.Message{Data: []byte(text), Delivery: world.Reliable}); err != nil {
			panic(err)
		}
		conn.Flush()
	}
	say("hello")
	heard := <-signals
	for manner == "deaf" {
		<-signals
	}
	for range lastWords {
		say(heard.String() + strings.Repeat(".", 1000))
	}
	if manner == "rude" {
		for conn.Stats().Delivered < 1+lastWords {
			<-conn.Ready()
		}
	} else {
		conn.Close(ctx, goodbyeData)
	}
	os.Exit(gameStatus)
}

// launch starts relay connect with a stand-in game, and returns it and the host's end once the game has said hello.
func launch(t *testing.T, manner string) (player *rig, atHost adapters.Conn) {
	relay := newRig(t)
	_, address := relay.runWithListener("transport: enet")
	t.Cleanup(func() { _ = relay.process.Wait() }) // the test's context has killed it

	player = &rig{t: t, ctx: relay.ctx}
	player.process = exec.CommandContext(player.ctx, "relay", "connect", "--listen", "127.0.0.1:0", "--relay", "enet://"+address, "--", "game", manner)
	input, err := player.process.StdinPipe()
	player.must(err)
	player.startProcess()
	_, err = io.WriteString(input, player.awaitAddress()+"\n")
	player.must(err)

	atHost, err = relay.host.Accept(relay.ctx)
	player.must(err)
	t.Cleanup(func() { atHost.Close(relay.ctx, 0) })
	_, err = player.receive(atHost)
	player.must(err)
	return player, atHost
}

// untilTheEnd returns all that a connection still receives, and how it ends.
func (r *rig) untilTheEnd(c adapters.Conn) (all []world.Message, ended *adapters.Ended) {
	for {
		got, err := r.receive(c)
		all = append(all, got...)
		if ended, ok := errors.AsType[*adapters.Ended](err); ok {
			return all, ended
		}
		r.must(err)
	}
}

func TestConnectEndsWithItsGameAfterTheLastMessages(t *testing.T) {
	for _, c := range []struct {
		manner  string
		signal  os.Signal
		goodbye uint32
	}{{"polite", os.Interrupt, goodbyeData}, {"polite", syscall.SIGHUP, goodbyeData}, {"rude", syscall.SIGTERM, 0}} {
		t.Run(c.manner+" "+c.signal.String(), func(t *testing.T) {
			t.Parallel()
			if signal.Ignored(c.signal) && c.signal == syscall.SIGHUP {
				t.Skip("under nohup, no process here gets SIGHUP")
			}
			player, atHost := launch(t, c.manner)
			player.must(player.process.Process.Signal(c.signal))
			got, ended := player.untilTheEnd(atHost)
			if len(got) != lastWords || !bytes.HasPrefix(got[0].Data, []byte(c.signal.String())) {
				t.Errorf("the host got %d of %d last messages, or they name another signal", len(got), lastWords)
			}
			if ended.Cause != nil || ended.Data != c.goodbye {
				t.Errorf("the host saw %v, want a disconnect with data %d", ended, c.goodbye)
			}
			player.expectExit(gameStatus)
		})
	}
}

func TestASecondSignalKillsTheGame(t *testing.T) {
	t.Parallel()
	player, atHost := launch(t, "deaf")
	player.must(player.process.Process.Signal(syscall.SIGTERM))
	player.awaitLog("waiting for the game")
	player.must(player.process.Process.Signal(syscall.SIGTERM))
	player.expectDisconnect(atHost)
	player.expectExit(signalledStatus + int(syscall.SIGKILL))
}
