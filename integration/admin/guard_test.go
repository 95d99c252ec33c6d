package admin

import (
	"net/http"
	"strings"
	"testing"
)

var private = []string{
	"GET /metrics", "GET /config", "GET /api/status", "GET /api/players", "POST /api/reload", "GET /debug/pprof/", "GET /debug/pprof/heap",
}

func TestATokenGuardsAllButTheProbesAndThePage(t *testing.T) {
	r := newRig(t, locked)
	for _, line := range private {
		if got := r.expect(line, http.StatusUnauthorized, "Authorization: Bearer"); got.header.Get("WWW-Authenticate") == "" {
			t.Errorf("%s: no challenge", line)
		}
		r.expect(line, http.StatusUnauthorized, "the token is wrong", "Authorization: Bearer "+token[1:])
		r.expect(line, http.StatusUnauthorized, "", "Authorization: Basic "+token)
		r.expect(line, http.StatusOK, "", "Authorization: bearer "+token, "Host: relay.example")
	}
	r.expect("GET /dashboard/../config", http.StatusUnauthorized, "")
	r.expect("GET /", http.StatusOK, "<title>Snaprelay")
	r.expect("GET /dashboard/main.js", http.StatusOK, "import")
	for _, probe := range []string{"GET /live", "GET /ready"} {
		if got := r.call(probe, "Host: pod.example"); got.status != http.StatusOK || got.body != "ok\n" {
			t.Errorf("%s: %+v", probe, got)
		}
	}
	if got := r.expect("GET /config", http.StatusOK, "token: (hidden)", "Authorization: Bearer "+token); strings.Contains(got.body, token) {
		t.Error("/config shows the token")
	}
}

func TestAnotherSiteCannotReadOrDriveIt(t *testing.T) {
	r := newRig(t, "version: 1")
	for _, line := range append(private, "GET /debug/pprof/profile") {
		for _, header := range []string{
			"Host: rebound.example:9090", "Host: localhost.example", "Host: 0.0.0.0:9090",
			"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://site.example", "Origin: null",
		} {
			r.expect(line, http.StatusForbidden, `"error"`, header)
		}
	}
	for _, header := range []string{"Host: localhost:1234", "Host: [::1]:1234", "Sec-Fetch-Site: none", "Sec-Fetch-Site: same-origin", "Origin: " + r.url} {
		r.expect("POST /api/reload", http.StatusOK, "", header)
	}
	r.expect("GET /", http.StatusForbidden, "", "Host: rebound.example")

	// A link from another site may open the page, and a frame may not.
	page := r.expect("GET /", http.StatusOK, "", "Sec-Fetch-Site: cross-site", "Origin: http://site.example")
	if !strings.Contains(page.header.Get("Content-Security-Policy"), "frame-ancestors 'none'") || page.header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("the page's headers are %v", page.header)
	}
}
