package web

import (
	"embed"
	"net/http"
)

//go:embed dashboard
var dashboard embed.FS

// Dashboard serves the operator's page at /, and the files that it loads under /dashboard/.
func Dashboard() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, dashboard, "dashboard/index.html")
	})
	routes.Handle("/dashboard/{file}", http.FileServerFS(dashboard))
	return routes
}
