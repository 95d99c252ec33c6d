package conf

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"snaprelay/conf/keys"
)

const (
	anyHost       = "0.0.0.0"
	anyHostOfBoth = "::" // IPv4 and IPv6
)

var (
	hostAddress   = address("127.0.0.1:7777", false)
	listenAddress = address("0.0.0.0:7778", true)

	hostName  = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*$`)
	dotsAlone = regexp.MustCompile(`^[0-9.]+$`)
)

// address is HOST:PORT. A listener may leave out the host, or ask for any free port with 0.
func address(example string, listening bool) keys.Syntax[string] {
	expected := "HOST:PORT, such as " + example
	return keys.Syntax[string]{Expected: expected, Parse: func(text string) (string, error) {
		host, portText, err := net.SplitHostPort(strings.ToLower(text))
		if err != nil && strings.Count(text, ":") > 1 && !strings.ContainsAny(text, "[/") {
			return "", errors.New(`is not HOST:PORT; an IPv6 address goes in brackets, as in "[::1]:7777"`)
		}
		if err != nil || host == "" && !listening {
			return "", errors.New("is not " + expected)
		}
		port, err := strconv.ParseUint(portText, 10, 16)
		if err != nil || port == 0 && !listening {
			return "", errors.New("needs a port from 1 to 65535")
		}
		if host == "" {
			host = anyHost
		}
		switch ip, err := netip.ParseAddr(host); {
		case ip.Zone() != "":
			return "", errors.New("has a zone; use an IPv6 address that is not link-local, or [::] to listen on all")
		case err == nil:
			host = ip.Unmap().String()
		case dotsAlone.MatchString(host) || !hostName.MatchString(host):
			return "", errors.New("has neither an IPv4 address nor a host name before the port, nor an IPv6 address in brackets")
		}
		return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
	}, Format: keys.AsIs[string]}
}

// ParseAddress reads HOST:PORT as upstream.address does.
func ParseAddress(text string) (string, error) { return hostAddress.ParseAlone(text) }

// ParseListenAddress reads HOST:PORT as a listener's address does.
func ParseListenAddress(text string) (string, error) { return listenAddress.ParseAlone(text) }

// checkPorts refuses listeners that share a port or would forward to themselves.
func (s *schema) checkPorts(root *keys.Node) {
	written := root.Get("listen").Elements()
	for i, l := range s.Listen {
		at := written[i].Get("address")
		if Reaches(s.Upstream.Address, l.Address) {
			at.Fail("the relay would forward to itself: upstream.address %s is this listener", s.Upstream.Address)
		}
		for j, earlier := range s.Listen[:i] {
			if collide(earlier.Address, l.Address) {
				at.Fail("the port is already taken by listen[%d]", j)
			}
		}
	}
}

// onOnePort returns the hosts of two addresses, if they name the same port.
func onOnePort(a, b string) (hostA, hostB string, same bool) {
	numeric := func(host string) string {
		if host == "localhost" {
			return "127.0.0.1"
		}
		return host
	}
	hostA, portA, _ := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	return numeric(hostA), numeric(hostB), portA == portB && portA != "" && portA != "0"
}

// Collides reports whether two listeners cannot both be bound.
func (l Listener) Collides(other Listener) bool { return collide(l.Address, other.Address) }

func collide(a, b string) bool {
	hostA, hostB, same := onOnePort(a, b)
	return same && (hostA == hostB || covers(hostA, hostB) || covers(hostB, hostA))
}

// covers reports whether bound is a wildcard that includes a host's IP version.
func covers(bound, host string) bool {
	return bound == anyHostOfBoth || bound == anyHost && !strings.Contains(host, ":")
}

// Reaches reports whether datagrams sent to target arrive at listener. Names are not looked up.
func Reaches(target, listener string) bool {
	to, bound, same := onOnePort(target, listener)
	switch to {
	case anyHost:
		to = "127.0.0.1"
	case anyHostOfBoth:
		to = "::1"
	}
	return same && (to == bound || covers(bound, to) && isThisMachine(to))
}

func isThisMachine(host string) bool {
	ip := net.ParseIP(host)
	own, _ := net.InterfaceAddrs() // without them, loopback is still known
	return ip.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}
