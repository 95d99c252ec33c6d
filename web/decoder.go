package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	notBuilt = "this relay was built without its WebAssembly module, which a browser needs for output: frames. Build it with `make build`"
	replaced = "the relay has been replaced by another version since this page was loaded: reload the page"
)

// serveDecoder serves each module at a fixed URL, and for keeps in a folder that is named after its content.
// go.js, which is never cached, names that folder, so a page cannot get the module of another build.
func serveDecoder(routes *http.ServeMux, files fs.FS) {
	lean, full := readModule(files, "frames.wasm"), readModule(files, "frames-full.wasm")
	folder := digest([]byte(lean.digest + full.digest))
	for _, m := range []module{lean, full} {
		routes.Handle("/"+m.name, m)
		routes.HandleFunc("/built/{folder}/"+m.name, func(w http.ResponseWriter, r *http.Request) {
			if r.PathValue("folder") != folder || m.gzip == nil {
				http.Error(w, replaced, http.StatusNotFound)
				return
			}
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
			m.ServeHTTP(w, r)
		})
	}
	if script, err := fs.ReadFile(files, "built/go.js"); err == nil {
		script = fmt.Appendf(script, "export const folder = new URL(\"%s/\", import.meta.url).href;\n", folder)
		tag := strconv.Quote(digest(script))
		routes.HandleFunc("/built/go.js", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", tag)
			http.ServeContent(w, r, "go.js", time.Time{}, bytes.NewReader(script))
		})
	}
}

func digest(content []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(content)) }

type module struct {
	name, digest string
	gzip, brotli []byte // nil if it was not built
	plain        func() ([]byte, error)
}

func readModule(files fs.FS, name string) module {
	zipped, _ := fs.ReadFile(files, "built/"+name+".gz")
	brotli, _ := fs.ReadFile(files, "built/"+name+".br")
	return module{name, digest([]byte(digest(zipped) + digest(brotli))), zipped, brotli, sync.OnceValues(func() ([]byte, error) {
		r, err := gzip.NewReader(bytes.NewReader(zipped))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	})}
}

func (m module) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.gzip == nil {
		http.Error(w, notBuilt, http.StatusNotImplemented)
		return
	}
	header, offer := w.Header(), strings.Join(r.Header.Values("Accept-Encoding"), ",")
	var body []byte
	switch {
	case m.brotli != nil && accepts(offer, "br"):
		header.Set("Content-Encoding", "br")
		body = m.brotli
	case offer == "" || accepts(offer, "gzip") || accepts(offer, "*") && !strings.Contains(offer, "gzip"):
		header.Set("Content-Encoding", "gzip")
		body = m.gzip
	default:
		var err error
		if body, err = m.plain(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	header.Set("Content-Type", "application/wasm")
	header.Set("ETag", strconv.Quote(m.digest+header.Get("Content-Encoding")))
	header.Set("Timing-Allow-Origin", "*") // so that a page can measure the download
	header.Set("Vary", "Accept-Encoding")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

// accepts reports whether an Accept-Encoding header names a coding, with a weight above zero.
func accepts(offer, coding string) bool {
	for item := range strings.SplitSeq(strings.ToLower(strings.ReplaceAll(offer, " ", "")), ",") {
		if name, weight, _ := strings.Cut(item, ";q="); name == coding {
			return weight == "" || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}
