// Package web holds the browser client and its example page, as a WebRTC listener serves them.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"time"
)

// Until scripts/wasm.sh has run, built holds only type declarations.
//
//go:embed index.html example/*.js example/*.css src/*.js built
var files embed.FS

const notBuilt = "this relay was built without its WebAssembly module, which a browser needs for output: frames. Build it with `make build`"

// Handler serves the example page at / and the client module at /src/index.js.
// A page of any origin may import the module. frames is whether the listener's output is frames.
func Handler(frames bool) http.Handler { return handler(files, frames) }

func handler(files fs.FS, frames bool) http.Handler {
	output := "native"
	if frames {
		output = "frames"
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServerFS(files))
	routes.Handle("/frames.wasm", module(files))
	routes.HandleFunc("/output", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "{\"output\":%q}\n", output)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cache-Control", "no-cache")
		header.Set("Content-Security-Policy", "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src data:")
		header.Set("X-Content-Type-Options", "nosniff")
		routes.ServeHTTP(w, r)
	})
}

// module serves the decoder of frames. Its ETag saves a returning player the download.
func module(files fs.FS) http.HandlerFunc {
	zipped, err := fs.ReadFile(files, "built/frames.wasm.gz")
	if err != nil {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, notBuilt, http.StatusNotImplemented) }
	}
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(zipped))
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", "application/wasm")
		header.Set("Content-Encoding", "gzip")
		header.Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(zipped))
	}
}
