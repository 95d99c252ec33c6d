package transports

import (
	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
	"snaprelay/conf"
	"snaprelay/games/godot4/godot4web"
	"snaprelay/games/tessera/tesseraweb"
	"snaprelay/web"
)

func listenWebRTC(e conf.Endpoint, o Options) (adapters.Listener, error) {
	w := e.WebRTC
	options := webrtc.Options{
		PublicAddress: w.PublicAddress, CertFile: w.CertFile, KeyFile: w.KeyFile,
		Origins: w.Origins, TokenSecret: []byte(w.TokenSecret.Value), ICEServers: w.ICEServers,
		MaxPending: w.MaxPending, HandshakeTimeout: w.HandshakeTimeout,
		MaxPeers: o.MaxPeers, MaxMessageBytes: o.MaxMessageBytes, Probe: o.Probe, Pages: web.Handler(o.Frames), Log: o.Log,
	}
	if room := w.TesseraRoom; room != (conf.TesseraRoom{}) {
		d, err := tesseraweb.Room(room.Game, room.Code)
		if err != nil {
			return nil, err
		}
		options.Dialects = append(options.Dialects, d)
	}
	if peer := w.GodotPeer; peer.On {
		d, err := godot4web.Peer(peer.Channels, peer.BufferBytes)
		if err != nil {
			return nil, err
		}
		options.Dialects = append(options.Dialects, d)
	}
	return webrtc.Listen(e.Address, options)
}

func dialWebRTC(e conf.Endpoint, o Options) adapters.Dialer {
	return webrtc.Dialer(signallingURL(e), webrtc.Options{
		Token: e.WebRTC.Token.Value, ICEServers: e.WebRTC.ICEServers,
		Via: o.Via, MaxMessageBytes: o.MaxMessageBytes, Probe: o.Probe, Log: o.Log,
	})
}
