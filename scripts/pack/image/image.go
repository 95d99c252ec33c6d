package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// settings are those of the Dockerfile too. A test in integration/shipping compares them.
func settings(version string) v1.Config {
	return v1.Config{
		User:         "65532:65532",
		Env:          []string{"PATH=/usr/local/bin"},
		ExposedPorts: map[string]struct{}{"7778/udp": {}},
		Entrypoint:   []string{"relay"},
		Cmd:          []string{"run"},
		Healthcheck:  &v1.HealthConfig{Test: []string{"CMD", "relay", "health", "--if-configured"}, Interval: 10 * time.Second, Timeout: 3 * time.Second},
		Labels: map[string]string{
			"org.opencontainers.image.title":       "Snaprelay",
			"org.opencontainers.image.description": "A bandwidth-shaping sidecar for an unmodified game host",
			"org.opencontainers.image.licenses":    "MIT",
			"org.opencontainers.image.version":     version,
		},
	}
}

func (r release) image(of root) (v1.Image, error) {
	var files bytes.Buffer
	if err := writeTar(&files, of.folder, r.created); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressionLevel(6), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	created := v1.Time{Time: r.created}
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: of.architecture, Created: created, RootFS: v1.RootFS{Type: "layers"}, Config: settings(r.version),
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(image, mutate.Addendum{Layer: layer, History: v1.History{Created: created, CreatedBy: "make image"}})
}

// writeTar keeps nothing of the machine: root owns every file, the order is by name, and all have one time.
func writeTar(out io.Writer, folder string, modified time.Time) error {
	archive, files := tar.NewWriter(out), os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		info, err := entry.Info()
		if err != nil || name == "." {
			return err
		}
		header := &tar.Header{Name: name, Mode: modeOf(info.Mode()), ModTime: modified}
		if entry.IsDir() {
			header.Name += "/"
			return archive.WriteHeader(header)
		}
		if !entry.Type().IsRegular() {
			return fmt.Errorf("%s is neither a file nor a folder", name)
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header.Size = int64(len(content))
		if err = archive.WriteHeader(header); err == nil {
			_, err = archive.Write(content)
		}
		return err
	})
	return errors.Join(err, archive.Close())
}

// modeOf lets the image's user read everything, whatever the umask was.
func modeOf(mode fs.FileMode) int64 {
	switch {
	case mode&fs.ModeSticky != 0:
		return 0o1777
	case mode&0o100 != 0:
		return 0o755
	}
	return 0o644
}
