package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/tools/go/gcexportdata"
)

// writeBaseline writes a zip archive with each package's export data under its import path.
// The format of that data belongs to the version of x/tools in go.mod, and not to Go's.
func writeBaseline(path string, files *token.FileSet, public []*types.Package) error {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, p := range public {
		entry, err := archive.Create(p.Path() + suffix)
		if err != nil {
			return err
		}
		if err := gcexportdata.Write(entry, files, p); err != nil {
			return fmt.Errorf("%s: %w", p.Path(), err)
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}

// suffix tells a package from the folder of the packages below it.
const suffix = ".x"

func readBaseline(path string) (public []*types.Package, err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		data, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			return nil, err
		}
		p, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, strings.TrimSuffix(entry.Name, suffix))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
		public = append(public, p)
	}
	if len(public) == 0 {
		return nil, fmt.Errorf("%s holds no package", path)
	}
	return public, nil
}
