package transports

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"snaprelay/conf"
)

var goodURLs = map[string]func(*conf.Endpoint){
	"enet://Relay.Example:7778": func(e *conf.Endpoint) { e.Address = "relay.example:7778" },
	"ENET://127.0.0.1:1/?compression=range&checksum=true": func(e *conf.Endpoint) {
		e.Address, e.Compression, e.Checksum = "127.0.0.1:1", "range", true
	},
	"steam://127.0.0.1:1?carrier=webrtc&send_rate=32KiB/s": func(e *conf.Endpoint) {
		e.Transport, e.Address, e.Steam.Carrier, e.Steam.SendRate = conf.Steam, "127.0.0.1:1", conf.WebRTC, 32<<10
	},
	"steam://127.0.0.1:1?tls_server_name=game.test&tls_fingerprint=" + strings.Repeat("AB:", 31) + "AB": func(e *conf.Endpoint) {
		l := e.Link()
		l.Transport, l.Address = conf.Steam, "127.0.0.1:1"
		l.ENet.TLS.On, l.ENet.TLS.ServerName, l.ENet.TLS.Fingerprint = true, "game.test", strings.Repeat("ab", 32)
		*e = conf.EndpointOf(l)
	},
	"enet://[0:0::1]:1": func(e *conf.Endpoint) { e.Address = "[::1]:1" },
	"http://[2001:DB8::7]?timeout=45s": func(e *conf.Endpoint) {
		l := e.Link()
		l.Transport, l.Address, l.Timeout = conf.WebRTC, "[2001:db8::7]:80", 45*time.Second
		*e = conf.EndpointOf(l)
	},
	"http://127.0.0.1:7779/": func(e *conf.Endpoint) { e.Transport, e.Address = conf.WebRTC, "127.0.0.1:7779" },
	"https://relay.example/eu/1/?token=t0ken": func(e *conf.Endpoint) {
		e.Transport, e.Address = conf.WebRTC, "relay.example:443"
		e.WebRTC.HTTPS, e.WebRTC.Path, e.WebRTC.Token.Value = true, "/eu/1", "t0ken"
	},
}

func TestAURLNamesAnEndpoint(t *testing.T) {
	for text, change := range goodURLs {
		want := conf.DefaultEndpoint()
		change(&want)
		got, err := ParseURL(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: error %v\n got %+v\nwant %+v", text, err, got, want)
		}
		if name := URL(got); strings.Contains(name, "t0ken") {
			t.Errorf("%s shows the token", name)
		}
	}
}

func TestABadURLIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.1:7778":                         "expected enet://HOST:PORT",
		"localhost:7778":                         "expected enet://HOST:PORT",
		"udp://127.0.0.1:7778":                   "expected enet://HOST:PORT",
		"enet://127.0.0.1":                       "expected enet://HOST:PORT",
		"enet://127.0.0.1:1/room":                "expected enet://HOST:PORT",
		"enet://127.0.0.1:70000":                 "needs a port from 1 to 65535",
		"enet://[fe80::1%25eth0]:1":              "zone",
		"http://127.0.0.1:1?timeout=1ms":         "out of range",
		"enet://127.0.0.1:1?compression=zip":     `compression: "zip" is unknown`,
		"enet://127.0.0.1:1?tls_ca_file=a":       `"tls_ca_file" is not a setting of enet://`,
		"enet://127.0.0.1:1?tls_fingerprint=ab":  "64 hexadecimal digits",
		"enet://127.0.0.1:1?checksum":            "neither true nor false",
		"enet://127.0.0.1:1?mtu=600&mtu=700":     "more than once",
		"enet://127.0.0.1:1?address=127.0.0.1:2": `"address" is not a setting of enet://`,
		"http://127.0.0.1:1?token_file=a":        `"token_file" is not a setting of http://`,
		"http://127.0.0.1:1?token=%zz":           "query: invalid",
	} {
		if _, err := ParseURL(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// expectItsNameReadsBack checks that the URL shown in messages leads to the same place.
func expectItsNameReadsBack(t *testing.T, text string) {
	e, err := ParseURL(text)
	if err != nil {
		return
	}
	if again, err := ParseURL(URL(e)); err != nil || URL(again) != URL(e) || again.Address != e.Address {
		t.Errorf("%q is shown as %q, which gives %+v and error %v", text, URL(e), again, err)
	}
}

func FuzzParseURL(f *testing.F) {
	for text := range goodURLs {
		f.Add(text)
	}
	f.Fuzz(expectItsNameReadsBack)
}

func TestDamagedURLsGiveAnEndpointOrAnError(t *testing.T) {
	const marks = ":/?&=%#@[] .0a\x00"
	for text := range goodURLs {
		random := rand.New(rand.NewPCG(1, 2))
		for range 300 {
			at := random.IntN(len(text))
			expectItsNameReadsBack(t, string(slices.Replace([]byte(text), at, at+random.IntN(2), marks[random.IntN(len(marks))])))
		}
	}
}
