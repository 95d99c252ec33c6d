// Package web holds the browser client and its example page, as a WebRTC listener serves them.
package web

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

// Until scripts/wasm.sh has run, built holds only type declarations.
//
//go:embed index.html example/*.js example/*.css src/*.js built
var files embed.FS

// Handler serves the example page at / and the client module at /src/index.js.
// A page of any origin may import the module. frames is whether the listener's output is frames.
func Handler(frames bool) http.Handler {
	// The modules take megabytes, which a listener that no browser visits is spared.
	load := sync.OnceValue(func() http.Handler { return handler(files, frames) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { load().ServeHTTP(w, r) })
}

func handler(files fs.FS, frames bool) http.Handler {
	output := "native"
	if frames {
		output = "frames"
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServerFS(files))
	serveDecoder(routes, files)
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
