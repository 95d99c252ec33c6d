package webrtc_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"snaprelay/adapters"
	"snaprelay/adapters/webrtc"
)

func TestTokens(t *testing.T) {
	secret, later := []byte("a secret of thirty-two bytes ..."), time.Now().Add(time.Hour)
	listener := listen(t, webrtc.Options{TokenSecret: secret, Tessera: &webrtc.TesseraRoom{Game: "Demo", Code: "A"}})
	good := must(webrtc.MintToken(secret, "ada", later))(t)
	connect(t, listener, webrtc.Dialer(urlOf(listener), webrtc.Options{Token: good}))
	connect(t, listener, webrtc.Dialer(urlOf(listener)+"/?token="+good, webrtc.Options{}))
	if r := ask(t, http.MethodGet, urlOf(listener)+"/connect?token="+good, ""); r.status != http.StatusOK {
		t.Errorf("a token in the query: %+v", r)
	}
	if r := ask(t, http.MethodGet, urlOf(listener)+"/announce", ""); r.status != http.StatusUnauthorized {
		t.Errorf("the tracker without a token: %+v", r)
	}

	expiring := jwt.MapClaims{"exp": later.Unix()}
	for _, c := range [][2]string{
		{"", "needs a join token"},
		{"nonsense", "not valid"},
		{must(webrtc.MintToken(secret, "ada", time.Now().Add(-time.Minute)))(t), "has expired"},
		{must(webrtc.MintToken([]byte("another"), "ada", later))(t), "not valid"},
		{must(jwt.New(jwt.SigningMethodHS256).SignedString(secret))(t), "not valid"},
		{must(jwt.NewWithClaims(jwt.SigningMethodHS512, expiring).SignedString(secret))(t), "not valid"},
		{must(jwt.NewWithClaims(jwt.SigningMethodNone, expiring).SignedString(jwt.UnsafeAllowNoneSignatureType))(t), "not valid"},
	} {
		wantError(t, dialError(t, urlOf(listener), webrtc.Options{Token: c[0]}), c[1])
	}
	_, err := webrtc.MintToken(nil, "ada", later)
	wantError(t, err, "secret is empty")
	_, err = webrtc.MintToken(secret, "ada", time.Time{})
	wantError(t, err, "expiry")
}

func TestOrigins(t *testing.T) {
	room := &webrtc.TesseraRoom{Game: "Demo", Code: "A"}
	strict, open := listen(t, webrtc.Options{Tessera: room}), listen(t, webrtc.Options{Tessera: room, Origins: []string{"*"}})
	listed := listen(t, webrtc.Options{Tessera: room, Origins: []string{"https://game.example"}})
	for _, c := range []struct {
		listener adapters.Listener
		origin   string
		allowed  bool
	}{
		{strict, urlOf(strict), true},
		{strict, urlOf(listed), false},
		{strict, "null", false},
		{listed, "https://game.example", true},
		{listed, "http://game.example", false},
		{listed, "https://game.example.test", false},
		{open, "https://any.example", true},
	} {
		for _, route := range [][2]string{{"OPTIONS", "/connect"}, {"POST", "/connect"}, {"GET", "/announce"}} {
			r := ask(t, route[0], urlOf(c.listener)+route[1], "", "Origin", c.origin)
			if (r.status != http.StatusForbidden) != c.allowed || (r.header.Get("Access-Control-Allow-Origin") == c.origin) != c.allowed {
				t.Errorf("%v from %s: %+v", route, c.origin, r)
			}
		}
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate := write("CERTIFICATE", donor.Certificate().Raw)
	key := write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))(t))
	listener := listen(t, webrtc.Options{CertFile: certificate, KeyFile: key})
	url := "https://" + listener.Addr().String()
	connect(t, listener, webrtc.Dialer(url, webrtc.Options{CertFile: certificate}))
	wantError(t, dialError(t, url, webrtc.Options{}), "certificate")
	wantError(t, dialError(t, urlOf(listener), webrtc.Options{}), "HTTPS server")
}
