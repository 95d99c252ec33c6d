package enet

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"snaprelay/adapters/link"
	"snaprelay/internal/lab/selfsigned"
	"snaprelay/world"
)

func buildMbedPeer(t *testing.T) string {
	if testing.Short() {
		t.Skip("needs a real peer")
	}
	probe := exec.Command("cc", "-E", "-include", "enet/enet.h", "-include", "mbedtls/ssl.h", "-xc", os.DevNull)
	if probe.Run() != nil && os.Getenv("CI") == "" {
		t.Skip("install gcc, libenet-dev and libmbedtls-dev, as scripts/ensure-test-tools.sh does")
	}
	program := filepath.Join(t.TempDir(), "dtls_peer")
	if out, err := exec.Command("cc", "-o", program, "testdata/dtls_peer.c", "-lenet", "-lmbedtls", "-lmbedx509", "-lmbedcrypto").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func TestLibenetBehindMbedTLS(t *testing.T) {
	program := buildMbedPeer(t)
	for name, files := range map[string]selfsigned.Files{"ECDSA": selfsigned.For(t, "game.test"), "RSA": selfsigned.SubjectOnly(t, "game.test")} {
		t.Run(name+"/AsClient", func(t *testing.T) {
			l := listening(t, serving(files))
			client := exec.CommandContext(t.Context(), program, "client", files.Cert, "game.test", fmt.Sprint(l.Addr().Port()))
			client.Stderr = t.Output()
			must(t, client.Start())
			c := accepted(t, l)
			if hello := c.Hello(); hello.Data != 77 || hello.Channels != 2 {
				t.Errorf("hello %+v", hello)
			}
			send(t, c, receive(t, c, 4)...)
			if _, ended := untilEnded(t, c); ended.Data != 9 || ended.Cause != nil {
				t.Errorf("ended with %v", ended)
			}
			must(t, client.Wait())
		})
		t.Run(name+"/AsHost", func(t *testing.T) {
			host := exec.CommandContext(t.Context(), program, "host", files.Cert, files.Key)
			host.Stderr = t.Output()
			pipe, err := host.StdoutPipe()
			must(t, err)
			must(t, host.Start())
			output := bufio.NewReader(pipe)
			port, err := output.ReadString('\n')
			must(t, err)
			c := dialing(t, "127.0.0.1:"+strings.TrimSpace(port), Options{TLS: link.TLS{On: true, CAFile: files.Cert, ServerName: "game.test"}})
			send(t, c, numbered(0, 4, world.Reliable), numbered(1, 5000, world.Reliable), numbered(2, 200_000, world.Reliable))
			wantInOrder(t, receive(t, c, 3), 3)
			c.Close(patient(t), 5)
			if rest, _ := io.ReadAll(output); string(rest) != "left with 5\nclose_notify\n" {
				t.Errorf("the host saw %q", rest)
			}
			must(t, host.Wait())
		})
	}
}
