package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

var created = time.Unix(1_700_000_000, 0).UTC()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// standIn is a release whose programs hold only the name of their architecture.
func standIn(t *testing.T, umask fs.FileMode) release {
	r := release{name: "example.test/games/snaprelay:v1", version: "v1", created: created}
	for _, architecture := range []string{"amd64", "arm64"} {
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, "relay"), []byte(architecture), 0o777&^umask))
		must(t, os.WriteFile(filepath.Join(folder, "notes"), nil, 0o666&^umask))
		must(t, os.Mkdir(filepath.Join(folder, "tmp"), 0o777&^umask))
		must(t, os.Chmod(filepath.Join(folder, "tmp"), 0o777|fs.ModeSticky))
		r.roots = append(r.roots, root{architecture, folder})
	}
	return r
}

func pack(t *testing.T, r release) []byte {
	file := filepath.Join(t.TempDir(), "image.tar")
	must(t, r.write(file))
	archive, err := os.ReadFile(file)
	must(t, err)
	return archive
}

func eachFile(t *testing.T, archive io.Reader, visit func(*tar.Header, []byte)) {
	for files := tar.NewReader(archive); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		content, err := io.ReadAll(files)
		must(t, err)
		visit(header, content)
	}
}

func expectImageFor(t *testing.T, image v1.Image, architecture string) {
	t.Helper()
	config, err := image.ConfigFile()
	must(t, err)
	if config.OS != "linux" || config.Architecture != architecture || !config.Created.Equal(created) {
		t.Errorf("the image for %s says %s/%s, of %v", architecture, config.OS, config.Architecture, config.Created)
	}
	modes := map[string]int64{}
	eachFile(t, mutate.Extract(image), func(h *tar.Header, content []byte) {
		modes[filepath.Clean(h.Name)] = h.Mode
		if h.Uid != 0 || h.Gid != 0 || !h.ModTime.Equal(created) {
			t.Errorf("%s belongs to %d:%d, and is of %v", h.Name, h.Uid, h.Gid, h.ModTime)
		}
		if h.Name == "relay" && string(content) != architecture {
			t.Errorf("the image for %s holds the program for %s", architecture, content)
		}
	})
	if want := map[string]int64{"relay": 0o755, "notes": 0o644, "tmp": 0o1777}; !maps.Equal(modes, want) {
		t.Errorf("the modes are %v, want %v", modes, want)
	}
}

func TestTheIndexHasAnImageForEachArchitecture(t *testing.T) {
	r, folder := standIn(t, 0o077), t.TempDir()
	eachFile(t, bytes.NewReader(pack(t, r)), func(h *tar.Header, content []byte) {
		if file := filepath.Join(folder, h.Name); h.Typeflag == tar.TypeDir {
			must(t, os.Mkdir(file, 0o700))
		} else {
			must(t, os.WriteFile(file, content, 0o600))
		}
	})
	top, err := layout.ImageIndexFromPath(folder)
	must(t, err)
	must(t, validate.Index(top))
	entries, err := top.IndexManifest()
	must(t, err)
	if len(entries.Manifests) != 1 || entries.Manifests[0].Annotations["io.containerd.image.name"] != r.name {
		t.Fatalf("the layout lists %+v, want only %s", entries.Manifests, r.name)
	}
	index, err := top.ImageIndex(entries.Manifests[0].Digest)
	must(t, err)
	images, err := index.IndexManifest()
	must(t, err)
	if len(images.Manifests) != len(r.roots) {
		t.Fatalf("the index has %d images", len(images.Manifests))
	}
	for i, entry := range images.Manifests {
		if want := "linux/" + r.roots[i].architecture; entry.Platform.String() != want {
			t.Errorf("image %d is listed for %v, want %s", i, entry.Platform, want)
		}
		image, err := index.Image(entry.Digest)
		must(t, err)
		expectImageFor(t, image, r.roots[i].architecture)
	}
}

func TestItIsAlsoADockerArchive(t *testing.T) {
	r := standIn(t, 0o022)
	archive := pack(t, r)
	for suffix, architecture := range map[string]string{"": "amd64", "-amd64": "amd64", "-arm64": "arm64"} {
		tag, err := name.NewTag(r.name + suffix)
		must(t, err)
		image, err := tarball.Image(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }, &tag)
		must(t, err)
		expectImageFor(t, image, architecture)
	}
}

func TestTheBytesDependOnNoFolderTimeOrUmask(t *testing.T) {
	later := standIn(t, 0o077)
	must(t, os.Chtimes(filepath.Join(later.roots[0].folder, "relay"), time.Time{}, time.Now().Add(time.Hour)))
	if !bytes.Equal(pack(t, standIn(t, 0o022)), pack(t, later)) {
		t.Error("two archives of the same files differ")
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for cause, spoil := range map[string]func(*release){
		`"Snaprelay:v1" is not NAME:TAG`:    func(r *release) { r.name = "Snaprelay:v1" },
		`"snaprelay" is not NAME:TAG`:       func(r *release) { r.name = "snaprelay" },
		"absent":                            func(r *release) { r.roots[1].folder += "/absent" },
		"sh is neither a file nor a folder": func(r *release) { must(t, os.Symlink("relay", filepath.Join(r.roots[0].folder, "sh"))) },
	} {
		r := standIn(t, 0o022)
		spoil(&r)
		if err := r.write(filepath.Join(t.TempDir(), "image.tar")); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
	for _, args := range [][]string{{"amd64"}, {"=root"}, {"amd64=a", "amd64=b"}} {
		if _, err := parseRoots(args); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}
