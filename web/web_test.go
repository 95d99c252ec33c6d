package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func get(h http.Handler, path, tag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", tag)
	h.ServeHTTP(response, request)
	return response
}

func withModule(zipped string) http.Handler {
	return handler(fstest.MapFS{"built/frames.wasm.gz": {Data: []byte(zipped)}}, true)
}

func TestModuleIsDownloadedOnlyWhenItHasChanged(t *testing.T) {
	first := get(withModule("one"), "/frames.wasm", "")
	header := first.Header()
	if first.Body.String() != "one" || header.Get("Content-Type") != "application/wasm" || header.Get("Content-Encoding") != "gzip" {
		t.Errorf("got %q with %v", first.Body, header)
	}
	for zipped, want := range map[string]int{"one": http.StatusNotModified, "two": http.StatusOK} {
		if got := get(withModule(zipped), "/frames.wasm", header.Get("ETag")).Code; got != want {
			t.Errorf("module %s gave status %d, want %d", zipped, got, want)
		}
	}
}

func TestMissingModuleNamesTheRemedy(t *testing.T) {
	response := get(handler(fstest.MapFS{}, true), "/frames.wasm", "")
	if response.Code != http.StatusNotImplemented || !strings.Contains(response.Body.String(), "make build") {
		t.Errorf("got %d %q", response.Code, response.Body)
	}
}
