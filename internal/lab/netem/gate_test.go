package netem

import (
	"net"
	"testing"
	"time"
)

func TestAGateHoldsWhatFitsUntilRelease(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	target, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(err)
	defer target.Close()
	gate, err := NewGate(target.LocalAddr().(*net.UDPAddr).AddrPort(), 3)
	must(err)
	defer gate.Close()
	client, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(gate.Addr()))
	must(err)
	defer client.Close()
	read := func(socket *net.UDPConn, patience time.Duration) (string, net.Addr) {
		must(socket.SetReadDeadline(time.Now().Add(patience)))
		buffer := make([]byte, 16)
		n, from, _ := socket.ReadFrom(buffer)
		return string(buffer[:n]), from
	}

	for _, text := range []string{"a", "too much", "bc"} {
		_, err = client.Write([]byte(text))
		must(err)
	}
	for waiting, deadline := 0, time.Now().Add(10*time.Second); waiting < 2 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		gate.mu.Lock()
		waiting = len(gate.held)
		gate.mu.Unlock()
	}
	if early, _ := read(target, 30*time.Millisecond); early != "" {
		t.Fatalf("%q passed a closed gate", early)
	}
	gate.Release()
	first, from := read(target, 10*time.Second)
	if second, _ := read(target, 10*time.Second); first != "a" || second != "bc" {
		t.Fatalf("the target got %q and %q", first, second)
	}
	_, err = target.WriteTo([]byte("answer"), from)
	must(err)
	if answer, _ := read(client, 10*time.Second); answer != "answer" {
		t.Errorf("the client got %q", answer)
	}
}
