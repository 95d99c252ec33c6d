// Package web holds the browser client and its example page, as a WebRTC listener serves them.
package web

import (
	"embed"
	"net/http"
)

//go:embed index.html example/*.js example/*.css src/*.js
var files embed.FS

// Handler serves the example page at / and the client module at /src/index.js.
// A page of any origin may import the module.
func Handler() http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cache-Control", "no-cache")
		header.Set("Content-Security-Policy", "default-src 'self'; img-src data:")
		header.Set("X-Content-Type-Options", "nosniff")
		server.ServeHTTP(w, r)
	})
}
