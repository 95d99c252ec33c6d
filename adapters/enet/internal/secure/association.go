package secure

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/pion/dtls/v3"
	"github.com/pion/logging"

	"snaprelay/adapters/internal/udp"
)

const (
	// resendInterval does not back off: a handshake has few seconds, and six flights to get through.
	resendInterval = 400 * time.Millisecond
	// replayWindow is how many records may overtake one. ENet itself takes any order.
	replayWindow = 1024
)

// commonOptions allow only suites that add Overhead.
func commonOptions() []dtls.Option {
	return []dtls.Option{
		dtls.WithCipherSuites(
			dtls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, dtls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
			dtls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, dtls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384),
		dtls.WithFlightInterval(resendInterval), dtls.WithDisableRetransmitBackoff(true),
		dtls.WithReplayProtectionWindow(replayWindow),
		dtls.WithLoggerFactory(&logging.DefaultLoggerFactory{Writer: io.Discard}),
	}
}

// association is DTLS with one address.
type association struct {
	*pipe
	conn *dtls.Conn
}

func (a association) shakeHands(ctx context.Context) error {
	err := a.conn.HandshakeContext(ctx)
	if err == nil {
		a.inbox.SetLimitSize(backlog)
	}
	return err
}

// deliver hands over what is decrypted, until either end closes.
func (a association) deliver(handle func([]udp.Datagram)) {
	buffer, one := make([]byte, udp.MaxDatagram), make([]udp.Datagram, 1)
	for {
		// Any other error is about one record.
		if n, err := a.conn.Read(buffer); errors.Is(err, io.EOF) {
			return
		} else if err == nil {
			one[0] = udp.Datagram{Data: buffer[:n:n], Path: a.path}
			handle(one)
		}
	}
}

func (a association) write(datagrams [][]byte) {
	for _, datagram := range datagrams {
		_, _ = a.conn.Write(datagram) // lost, like any datagram
	}
}

// end sends close_notify, if the handshake was finished.
func (a association) end() { _, _ = a.conn.Close(), a.Close() }
