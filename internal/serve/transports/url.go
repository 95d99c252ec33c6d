package transports

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"snaprelay/adapters/catalog"
	"snaprelay/adapters/link"
	"snaprelay/conf"
)

// ParseURL reads the URL of a relay. Its query holds keys of the config's upstream section.
func ParseURL(text string) (conf.Endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return conf.Endpoint{}, notAURL() // err would quote the token
	}
	transport, s := findScheme(u.Scheme)
	port, path := cmp.Or(u.Port(), s.DefaultPort), strings.TrimSuffix(u.EscapedPath(), "/")
	if transport == "" || u.Hostname() == "" || port == "" || u.User != nil || path != "" && !s.Path {
		return conf.Endpoint{}, notAURL()
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return conf.Endpoint{}, fmt.Errorf("query: %w", err)
	}
	keys := map[string]string{"transport": transport, "address": net.JoinHostPort(u.Hostname(), port)}
	maps.Copy(keys, s.Implies)
	for name, values := range query {
		if !slices.Contains(s.Query, name) {
			return conf.Endpoint{}, fmt.Errorf("%q is not a setting of %s://, which takes %s", name, u.Scheme, strings.Join(s.Query, ", "))
		}
		if len(values) > 1 {
			return conf.Endpoint{}, fmt.Errorf("%s is given more than once", name)
		}
		keys[name] = values[0]
	}
	if path != "" {
		keys["path"] = path
	}
	return conf.ParseUpstream("", keys)
}

// findScheme returns a scheme and the name of its transport, or zero values.
func findScheme(name string) (string, link.Scheme) {
	for _, t := range catalog.All() {
		for _, s := range t.Schemes {
			if s.Name != name {
				continue
			}
			if t.Wraps() {
				e := conf.DefaultEndpoint()
				e.Transport = t.Name
				s.Query = slices.Concat(carrierOf(e).Schemes[0].Query, s.Query)
			}
			s.Query = append(slices.Clip(s.Query), "timeout")
			return t.Name, s
		}
	}
	return "", link.Scheme{}
}

func notAURL() error {
	var forms []string
	for _, t := range catalog.All() {
		forms = append(forms, t.URLForms)
	}
	// Forms with several words go last, where their own "or" cannot mislead.
	slices.SortStableFunc(forms, func(a, b string) int { return cmp.Compare(strings.Count(a, " "), strings.Count(b, " ")) })
	last := len(forms) - 1
	return fmt.Errorf("expected %s, or %s", strings.Join(forms[:last], ", "), forms[last])
}

// URL names an endpoint in messages. It leaves out the settings, and with them the token.
func URL(e conf.Endpoint) string {
	if name := catalog.Find(e.Transport).URL; name != nil {
		return name(e.Link())
	}
	return e.Transport + "://" + e.Address
}
