package web

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func build(content string) http.Handler {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return handler(fstest.MapFS{
		"built/frames.wasm.gz":      {Data: zipped.Bytes()},
		"built/frames.wasm.br":      {Data: []byte("br " + content)},
		"built/frames-full.wasm.gz": {Data: zipped.Bytes()},
		"built/go.js":               {Data: []byte("// the runtime\n")},
	}, true)
}

func TestModuleComesInTheBestCodingThatIsAccepted(t *testing.T) {
	tags := map[string]string{}
	for offer, want := range map[string]string{
		"gzip, deflate, br, zstd": "br", "BR;q=0.5": "br", "gzip, deflate": "gzip", "br; q=0.0, gzip": "gzip", "*": "gzip",
		"identity": "", "gzip;q=0, *": "",
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/frames.wasm", nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", offer)
		build("one").ServeHTTP(response, request)
		header, start := response.Header(), map[string]string{"br": "br one", "gzip": "\x1f\x8b", "": "one"}[want]
		if header.Get("Content-Encoding") != want || header.Get("Vary") != "Accept-Encoding" || header.Get("Cache-Control") != "no-cache" ||
			!strings.HasPrefix(response.Body.String(), start) {
			t.Errorf("%q got %q with %v", offer, response.Body, header)
		}
		tags[header.Get("ETag")] = want
	}
	if len(tags) != 3 {
		t.Errorf("the three codings have the tags %v", tags)
	}
}

func TestTheScriptNamesModulesThatNeverChange(t *testing.T) {
	one, two := build("one"), build("two")
	script := get(one, "/built/go.js", "")
	folder := regexp.MustCompile(`folder = new URL\("(\w+/)"`).FindStringSubmatch(script.Body.String())
	if header := script.Header(); folder == nil || header.Get("Cache-Control") != "no-cache" || !strings.Contains(header.Get("Content-Type"), "javascript") {
		t.Fatalf("got %q with %v", script.Body, header)
	}
	if tag := script.Header().Get("ETag"); get(one, "/built/go.js", tag).Code != http.StatusNotModified || get(two, "/built/go.js", tag).Code != http.StatusOK {
		t.Error("the script's tag does not follow the modules")
	}
	for _, name := range []string{"frames.wasm", "frames-full.wasm"} {
		path := "/built/" + folder[1] + name
		if got := get(one, path, ""); got.Code != http.StatusOK || !strings.Contains(got.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s gave %d with %v", path, got.Code, got.Header())
		}
		if got := get(two, path, ""); got.Code != http.StatusNotFound || got.Header().Get("Cache-Control") != "no-cache" {
			t.Errorf("another build answered %s with %d and %v", path, got.Code, got.Header())
		}
	}
}
