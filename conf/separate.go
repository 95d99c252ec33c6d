package conf

import (
	"net"
	"runtime"

	"snaprelay/conf/keys"
)

// separateAddressesKey follows the upstream's other keys, on which it depends.
func (s *schema) separateAddressesKey() keys.Key {
	return keys.Value("separate_addresses", &s.SeparateAddresses, keys.Boolean).Checked(func(n *keys.Node) {
		host, _, err := net.SplitHostPort(s.Upstream.Address)
		switch {
		case !s.SeparateAddresses:
		case s.Upstream.Transport != ENet:
			n.Fail("needs upstream.transport: enet, where the relay chooses each player's source address; the transport is %s", s.Upstream.Transport)
		case err == nil && host != "localhost" && !net.ParseIP(host).IsLoopback():
			n.Fail("needs a host on loopback, such as 127.0.0.1: players get addresses in 127.0.0.0/8, which cannot reach %s", host)
		case host == "::1":
			n.Fail("needs the host at 127.0.0.1: IPv6 has only one loopback address to send from")
		case runtime.GOOS != "linux":
			n.Fail("needs Linux, where a program may send from any address in 127.0.0.0/8")
		}
	})
}
