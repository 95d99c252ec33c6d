package conf

import (
	"net"
	"runtime"
)

// separateAddressesKey follows the upstream's other keys, on which it depends.
func (s *schema) separateAddressesKey() key {
	return value("separate_addresses", &s.SeparateAddresses, boolean).checked(func(n *node) {
		host, _, err := net.SplitHostPort(s.Upstream.Address)
		switch {
		case !s.SeparateAddresses:
		case s.Upstream.Transport != ENet:
			n.fail("needs upstream.transport: enet, where the relay chooses each player's source address; the transport is %s", s.Upstream.Transport)
		case err == nil && host != "localhost" && !net.ParseIP(host).IsLoopback():
			n.fail("needs a host on loopback, such as 127.0.0.1: players get addresses in 127.0.0.0/8, which cannot reach %s", host)
		case runtime.GOOS != "linux":
			n.fail("needs Linux, where a program may send from any address in 127.0.0.0/8")
		}
	})
}
