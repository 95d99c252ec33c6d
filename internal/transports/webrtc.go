package transports

import (
	"context"
	"errors"

	"snaprelay/adapters"
	"snaprelay/conf"
)

var errNoWebRTC = errors.New("this build has no WebRTC")

func listenWebRTC(conf.Endpoint, Options) (adapters.Listener, error) { return nil, errNoWebRTC }

func dialWebRTC(conf.Endpoint, Options) adapters.Dialer {
	return func(context.Context, adapters.Hello) (adapters.Conn, error) { return nil, errNoWebRTC }
}
