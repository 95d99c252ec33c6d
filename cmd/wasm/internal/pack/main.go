// Command pack makes a module from Go's linker smaller to download: pack MODULE OUTPUT...
// Each output is written plain, or compressed if its name ends in .gz or .br.
package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/andybalholm/brotli"
)

// brotliQuality is one short of the best, which takes twice as long.
const brotliQuality = 10

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: pack MODULE OUTPUT...")
	}
	module, err := os.ReadFile(os.Args[1])
	if err == nil {
		module, err = shrink(module)
	}
	if err != nil {
		log.Fatalf("%s: %v", os.Args[1], err)
	}
	for _, path := range os.Args[2:] {
		if err := write(path, module); err != nil {
			log.Fatal(err)
		}
	}
}

// write leaves alone a file that already holds the module, since compressing is slow.
func write(path string, module []byte) error {
	old, _ := os.ReadFile(path)
	if bytes.Equal(expand(filepath.Ext(path), old), module) {
		return nil
	}
	// The temporary name is hidden, so that a build of the relay never embeds half a file.
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path))
	if err := os.WriteFile(temporary, compress(filepath.Ext(path), module), 0o644); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func compress(extension string, plain []byte) []byte {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch extension {
	case ".gz":
		w, _ = gzip.NewWriterLevel(&packed, 8) // 9 takes much longer, for next to nothing
	case ".br":
		w = brotli.NewWriterOptions(&packed, brotli.WriterOptions{Quality: brotliQuality, LGWin: 23})
	default:
		return plain
	}
	_, _ = w.Write(plain) // a buffer takes everything
	_ = w.Close()
	return packed.Bytes()
}

// expand returns nil for what is damaged.
func expand(extension string, packed []byte) (plain []byte) {
	var r io.Reader = bytes.NewReader(packed)
	var err error
	switch extension {
	case ".gz":
		r, err = gzip.NewReader(r)
	case ".br":
		r = brotli.NewReader(r)
	}
	if err == nil {
		plain, err = io.ReadAll(r)
	}
	if err != nil {
		return nil
	}
	return plain
}
