package conf

import (
	"errors"
	"slices"
	"time"

	"snaprelay/adapters/catalog"
	"snaprelay/adapters/link"
	"snaprelay/conf/keys"
)

func (s *schema) upstreamKeys(e *Endpoint) []keys.Key {
	l := e.Link()
	return writingBack(e, &l, s.endpointKeys(catalog.All(), &l, hostAddress, link.Section{Document: &s.doc}))
}

func (s *schema) listenerKeys(e *Endpoint) []keys.Key {
	l := e.Link()
	section := link.Section{Document: &s.doc, Listener: true, WebBuilds: webBuildKeys(&l.WebRTC)}
	return writingBack(e, &l, s.endpointKeys(catalog.All(), &l, listenAddress, section))
}

// writingBack has keys that are bound to a link keep an endpoint up to date.
func writingBack(e *Endpoint, l *link.Endpoint, bound []keys.Key) []keys.Key {
	for i, k := range bound {
		bound[i].Read = func(n *keys.Node) {
			k.Read(n)
			*e = EndpointOf(*l)
		}
	}
	return bound
}

// endpointKeys has the keys of every transport, so that changing the transport alone keeps a config valid.
func (s *schema) endpointKeys(transports []link.Transport, e *link.Endpoint, address keys.Syntax[string], section link.Section) []keys.Key {
	var names []string
	var ofWrappers, ofCarriers []keys.Key
	owners := map[string][]string{}
	for _, t := range transports {
		names = append(names, t.Name)
		for _, k := range t.Keys(e, section) {
			owners[k.Name] = append(owners[k.Name], t.Name)
			if k = s.onlyFor(e, t.Name, k, owners); t.Wraps() {
				ofWrappers = append(ofWrappers, k)
			} else {
				ofCarriers = append(ofCarriers, k)
			}
		}
	}
	// A wrapper's keys come first, since its carrier decides which others apply.
	return slices.Concat([]keys.Key{
		keys.Value("transport", &e.Transport, keys.OneOf(names...)),
		keys.Value("address", &e.Address, address).Required("expected " + address.Expected),
		keys.Value("timeout", &e.Timeout, keys.Duration(time.Second, time.Hour)),
	}, ofWrappers, ofCarriers)
}

// onlyFor marks a key of one transport. Under another it is valid, and gives a warning.
// Where transports share a key's name, it is read by the one in use, or else by the first.
func (s *schema) onlyFor(e *link.Endpoint, transport string, k keys.Key, owners map[string][]string) keys.Key {
	warned := k.Checked(func(n *keys.Node) {
		actual := e.Transport
		if e.Carrier() != actual {
			actual += " over " + e.Carrier()
		}
		s.unused = append(s.unused, n.Problem("has no effect: it is a setting of %s, and the transport is %s", keys.Alternatives(owners[k.Name]), actual))
	})
	gated := k.ShownIf(e.Uses(transport))
	gated.Read = func(n *keys.Node) {
		if e.Uses(transport) {
			k.Read(n)
		} else if all := owners[k.Name]; all[0] == transport && !slices.ContainsFunc(all, e.Uses) {
			warned.Read(n)
		}
	}
	return gated
}

// ParseCompression reads the name of an ENet datagram compressor.
func ParseCompression(text string) (string, error) {
	e, err := parseEndpointKey("compression", text)
	return e.Compression, err
}

// ParseSendRate reads a rate as send_rate does, and returns bytes a second.
func ParseSendRate(text string) (int, error) {
	e, err := parseEndpointKey("send_rate", text)
	return e.Steam.SendRate, err
}

// parseEndpointKey reads one key into an empty endpoint. The error does not name the key.
func parseEndpointKey(name, text string) (e Endpoint, err error) {
	s := newSchema("")
	all := s.upstreamKeys(&e)
	all[slices.IndexFunc(all, func(k keys.Key) bool { return k.Name == name })].Read(s.doc.Map("", map[string]string{name: text}).Get(name))
	if problems := s.doc.Problems(); len(problems) > 0 {
		return Endpoint{}, errors.New(problems[0].Message)
	}
	return e, nil
}
