// Package catalog lists the transports. A new one is wired in here and nowhere else.
package catalog

import (
	"snaprelay/adapters/enet"
	"snaprelay/adapters/gns"
	"snaprelay/adapters/link"
	"snaprelay/adapters/steam"
	"snaprelay/adapters/webrtc"
)

// All returns the transports that a config can name.
func All() []link.Transport {
	return []link.Transport{
		enet.Entry,
		webrtc.Entry,
		steam.Entry,
		gns.Entry,
	}
}

// Find returns the transport with a name, or the zero value.
func Find(name string) link.Transport {
	for _, t := range All() {
		if t.Name == name {
			return t
		}
	}
	return link.Transport{}
}
