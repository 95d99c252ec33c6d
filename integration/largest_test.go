package integration

import (
	"testing"

	"snaprelay/adapters/enet"
	"snaprelay/conf"
)

func TestTheLargestMessageCrossesInBothDirections(t *testing.T) {
	skipIfShort(t, "moves 32 MiB")
	roomy := enet.Options{MaxMessageBytes: conf.MaxMessageBytes}
	for name, via := range map[string]route{"native": {}, "connect": {transport: conf.ENet, connect: true}, "webrtc": {transport: conf.WebRTC}} {
		t.Run(name, func(t *testing.T) {
			r := start(t, setup{route: via, host: roomy, client: roomy, config: "limits: {message_bytes: 32MiB}"})
			p := r.join(clean)
			messages := series(3, 50, conf.MaxMessageBytes, 50)
			p.host.send(messages...)
			p.client.expect(messages...)
			p.client.send(messages...)
			p.host.expect(messages...)
		})
	}
}
