package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"snaprelay/adapters"
	"snaprelay/adapters/enet"
)

func TestTheLogsReaderCannotStopTheGame(t *testing.T) {
	for name, fail := range map[string]func(reader, writer *os.File){
		"it stalls": func(_, writer *os.File) {
			go func() { _, _ = writer.Write(bytes.Repeat([]byte{'\n'}, 4<<20)) }() // it ends with the pipe
			time.Sleep(50 * time.Millisecond)
		},
		"it has gone": func(reader, _ *os.File) { reader.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			reader, writer, err := os.Pipe()
			r.must(err)
			defer reader.Close()
			defer writer.Close()
			r.process = exec.CommandContext(r.ctx, "relay", "run", "--upstream", r.upstream, "--listen", "127.0.0.1:0")
			r.process.Stderr, r.log = writer, bufio.NewScanner(reader)
			r.must(r.process.Start())
			address := r.awaitAddress()
			fail(reader, writer)

			player, err := enet.Dialer(address, enet.Options{})(r.ctx, adapters.Hello{Channels: 1})
			r.must(err)
			defer player.Close(r.ctx, 0)
			guest, err := r.host.Accept(r.ctx)
			r.must(err)
			defer guest.Close(r.ctx, 0)
			r.must(r.process.Process.Signal(syscall.SIGINT))
			r.must(r.process.Wait())
		})
	}
}
