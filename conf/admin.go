package conf

import (
	"net"
	"strings"

	"snaprelay/adapters/catalog"
	"snaprelay/conf/keys"
)

// AdminOff is the admin address that turns the listener off.
const AdminOff = "none"

// Admin is the listener for operators.
type Admin struct {
	Address string // empty: off
	Token   Secret
}

var adminAddress = address("127.0.0.1:9090", true).OrZero(AdminOff, "off")

// IsLoopback reports whether a host, with or without a port, is localhost or a loopback address. Names are not looked up.
func IsLoopback(host string) bool {
	if alone, _, err := net.SplitHostPort(host); err == nil {
		host = alone
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

func (s *schema) adminSection() keys.Key {
	a := &s.Admin
	on := func() bool { return a.Address != "" }
	all := append([]keys.Key{keys.Value("address", &a.Address, adminAddress)}, s.doc.SecretKeys(on, "token", (*keys.Secret)(&a.Token), MinSecretBytes)...)
	return keys.Section("admin", all...).ShownIf(on()).Checked(func(n *keys.Node) {
		switch {
		case strings.ContainsFunc(a.Token.Value, func(r rune) bool { return r < ' ' || r > '~' }):
			n.Fail("the token travels in an HTTP header, so it must be one line of printable ASCII")
		case on() && !IsLoopback(a.Address) && a.Token.Value == "":
			n.Get("address").Fail("%s is not on loopback, so it needs a token: set admin.token, admin.token_file or RELAY_ADMIN_TOKEN", a.Address)
		}
	})
}

// checkAdminPort looks only at the listeners that take a TCP port.
func (s *schema) checkAdminPort(root *keys.Node) {
	for i, l := range s.Listen {
		if use := catalog.Find(l.Carrier()).TCPFor; use != "" && collide(l.Address, s.Admin.Address) {
			root.Get("admin").Get("address").Fail("the TCP port is already taken by listen[%d], for %s", i, use)
		}
	}
}

func unusedAdminToken(root *keys.Node) (warnings []keys.Problem) {
	admin := root.Get("admin")
	for _, name := range []string{"token", "token_file"} {
		if n := admin.Get(name); n != nil && admin.Get("address") == nil {
			warnings = append(warnings, n.Problem("has no effect without admin.address"))
		}
	}
	return warnings
}
