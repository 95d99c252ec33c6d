package adapters_test

import (
	"net/netip"
	"testing"

	"snaprelay/adapters"
)

func TestAHouseholdIsAnIPv4AddressOrASlash64(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.7": "192.0.2.7", "::ffff:192.0.2.7": "192.0.2.7", "2001:db8:0:1:ffff::9": "2001:db8:0:1::", "fe80::1%eth0": "fe80::",
	} {
		if got := adapters.Household(netip.MustParseAddr(address)); got.String() != want {
			t.Errorf("%s: got %v, want %s", address, got, want)
		}
	}
}
