package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// write packs an OCI layout whose one entry is the index of the architectures.
func (r release) write(file string) error {
	folder, err := os.MkdirTemp("", "image")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := r.layOut(folder); err != nil {
		return err
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	return errors.Join(writeTar(out, folder, r.created), out.Close())
}

func (r release) layOut(folder string) error {
	tag, err := name.NewTag(r.name)
	if err != nil || !strings.HasSuffix(r.name, ":"+tag.TagStr()) {
		return fmt.Errorf("%q is not NAME:TAG, with the name in lower case", r.name)
	}
	var index v1.ImageIndex = empty.Index
	// Docker without containerd's store knows no index. It reads this list, in which each image needs a tag of its own.
	var list tarball.Manifest
	for _, root := range r.roots {
		image, err := r.image(root)
		if err != nil {
			return err
		}
		manifest, err := image.Manifest()
		if err != nil {
			return err
		}
		platform := &v1.Platform{OS: "linux", Architecture: root.architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
		list = append(list, tarball.Descriptor{
			Config: blob(manifest.Config), Layers: []string{blob(manifest.Layers[0])}, RepoTags: []string{r.name + "-" + root.architecture},
		})
	}
	list[0].RepoTags = append(list[0].RepoTags, r.name)

	top, err := layout.Write(folder, empty.Index)
	if err != nil {
		return err
	}
	// Podman takes the name from the first. Containerd takes it from the second, and looks for it in full.
	full := strings.Replace(tag.Name(), name.DefaultRegistry+"/", "docker.io/", 1)
	names := map[string]string{"org.opencontainers.image.ref.name": r.name, "io.containerd.image.name": full}
	if err := top.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	text, err := json.Marshal(list)
	if err != nil {
		return err
	}
	// The library writes some of these as programs.
	for _, file := range []string{"index.json", "oci-layout"} {
		err = errors.Join(err, os.Chmod(filepath.Join(folder, file), 0o644))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(folder, "manifest.json"), text, 0o644))
}

func blob(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
