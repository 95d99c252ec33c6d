package adapters

import "net/netip"

// Household returns what counts as one address wherever there is a limit for each:
// an IPv4 address, or the start of an IPv6 /64, since a subscriber has all of one.
func Household(address netip.Addr) netip.Addr {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}
