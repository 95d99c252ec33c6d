package conf

import (
	"net"
	"strings"
)

// AdminOff is the admin address that turns the listener off.
const AdminOff = "none"

// Admin is the listener for operators.
type Admin struct {
	Address string // empty: off
	Token   Secret
}

var adminAddress = address("127.0.0.1:9090", true).orZero(AdminOff, "off")

// IsLoopback reports whether a host, with or without a port, is localhost or a loopback address. Names are not looked up.
func IsLoopback(host string) bool {
	if alone, _, err := net.SplitHostPort(host); err == nil {
		host = alone
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

func (s *schema) adminSection() key {
	a := &s.Admin
	on := func() bool { return a.Address != "" }
	keys := append([]key{value("address", &a.Address, adminAddress)}, s.secretKeys(on, "token", &a.Token, MinSecretBytes)...)
	return section("admin", keys...).shownIf(on()).checked(func(n *node) {
		switch {
		case strings.ContainsFunc(a.Token.Value, func(r rune) bool { return r < ' ' || r > '~' }):
			n.fail("the token travels in an HTTP header, so it must be one line of printable ASCII")
		case on() && !IsLoopback(a.Address) && a.Token.Value == "":
			n.get("address").fail("%s is not on loopback, so it needs a token: set admin.token, admin.token_file or RELAY_ADMIN_TOKEN", a.Address)
		}
	})
}

// checkAdminPort looks only at WebRTC listeners, since the others take no TCP port.
func (s *schema) checkAdminPort(root *node) {
	for i, l := range s.Listen {
		if l.uses(WebRTC) && collide(l.Address, s.Admin.Address) {
			root.get("admin").get("address").fail("the TCP port is already taken by listen[%d], for WebRTC signalling", i)
		}
	}
}

func unusedAdminToken(root *node) (warnings []Problem) {
	admin := root.get("admin")
	for _, name := range []string{"token", "token_file"} {
		if n := admin.get(name); n != nil && admin.get("address") == nil {
			warnings = append(warnings, n.problem("has no effect without admin.address"))
		}
	}
	return warnings
}
