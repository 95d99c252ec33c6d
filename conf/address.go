package conf

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"snaprelay/conf/keys"
)

const anyHost = "0.0.0.0"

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
		case err == nil && !ip.Is4():
			return "", errors.New("is IPv6, and the relay speaks IPv4 only")
		case err != nil && (dotsAlone.MatchString(host) || !hostName.MatchString(host)):
			return "", errors.New("has neither an IPv4 address nor a host name before the port")
		}
		return fmt.Sprintf("%s:%d", host, port), nil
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
	hostA, portA, _ := strings.Cut(a, ":")
	hostB, portB, _ := strings.Cut(b, ":")
	return numeric(hostA), numeric(hostB), portA == portB && portA != "" && portA != "0"
}

// Collides reports whether two listeners cannot both be bound.
func (l Listener) Collides(other Listener) bool { return collide(l.Address, other.Address) }

func collide(a, b string) bool {
	hostA, hostB, same := onOnePort(a, b)
	return same && (hostA == hostB || hostA == anyHost || hostB == anyHost)
}

// Reaches reports whether datagrams sent to target arrive at listener. Names are not looked up.
func Reaches(target, listener string) bool {
	to, bound, same := onOnePort(target, listener)
	if to == anyHost {
		to = "127.0.0.1"
	}
	return same && (to == bound || bound == anyHost && isThisMachine(to))
}

func isThisMachine(host string) bool {
	ip := net.ParseIP(host)
	own, _ := net.InterfaceAddrs() // without them, loopback is still known
	return ip.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}
