// Package secure puts DTLS 1.2 between ENet and its socket as Godot does:
// one association for each address, and one record for each datagram.
package secure

import (
	"encoding/binary"
	"slices"
)

// Overhead is what a record adds to a datagram: its header, and AES-GCM's nonce and tag.
const Overhead = recordHeader + 8 + 16

const (
	recordHeader, messageHeader = 13, 12
	randomAt, randomSize        = recordHeader + messageHeader + 2, 32

	changeCipherSpec, alert, handshake, applicationData = 20, 21, 22, 23
	clientHello, serverHello, helloVerifyRequest        = 1, 2, 3

	fatal, protocolVersion = 2, 70
)

// Refusal is how a port without DTLS answers a hello.
var Refusal = []byte{alert, 0xfe, 0xfd, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, fatal, protocolVersion}

// Probe is a hello that only asks whether a host speaks DTLS. One that does sends a cookie, and waits in vain.
var Probe = hello([]byte("snaprelay asks: is this DTLS 1.2"))

func hello(random []byte) []byte {
	body := slices.Concat([]byte{0xfe, 0xfd}, random, []byte{
		0, 0, // no session and no cookie
		0, 4, 0xc0, 0x2b, 0xc0, 0x2f, // ECDHE with AES-128-GCM
		1, 0, // no compression
		0, 18, 0, 10, 0, 4, 0, 2, 0, 23, 0, 13, 0, 6, 0, 4, 4, 3, 4, 1, // P-256, and signatures over SHA-256
	})
	size := byte(len(body))
	return slices.Concat(
		[]byte{handshake, 0xfe, 0xfd, 0, 0, 0, 0, 0, 0, 0, 0, 0, messageHeader + size},
		[]byte{clientHello, 0, 0, size, 0, 0, 0, 0, 0, 0, 0, size}, body)
}

func isRecord(datagram []byte) bool {
	return len(datagram) > recordHeader && datagram[0] >= changeCipherSpec && datagram[0] <= applicationData && datagram[1] == 0xfe
}

func isEncrypted(record []byte) bool { return binary.BigEndian.Uint16(record[3:]) != 0 }

func startsWith(datagram []byte, message byte) bool {
	return isRecord(datagram) && datagram[0] == handshake && !isEncrypted(datagram) &&
		len(datagram) >= recordHeader+messageHeader && datagram[recordHeader] == message
}

// IsHello reports whether a datagram starts a handshake: it has the first fragment of a client's first message.
func IsHello(datagram []byte) bool {
	return startsWith(datagram, clientHello) && len(datagram) >= randomAt+randomSize && [5]byte(datagram[recordHeader+4:]) == [5]byte{}
}

// AnswersHello reports whether a datagram is a server's first, with or without a cookie.
func AnswersHello(datagram []byte) bool {
	return startsWith(datagram, helloVerifyRequest) || startsWith(datagram, serverHello)
}

// randomOf tells a client's handshakes apart.
func randomOf(hello []byte) [randomSize]byte { return [randomSize]byte(hello[randomAt:]) }
