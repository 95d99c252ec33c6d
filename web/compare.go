package web

import (
	"embed"
	"net/http"
)

//go:embed compare example/stage.js
var compareFiles embed.FS

// ComparePage serves the page of relay demo --web at /, and the files that it loads.
func ComparePage() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServerFS(compareFiles))
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, compareFiles, "compare/page.html")
	})
	return routes
}
