// Pack writes one archive or package for dist.sh. It is a module of its own, which keeps nfpm out of the relay's.
//
//	pack zip FOLDER FILE
//	pack deb|rpm NFPM_CONFIG FOLDER
//
// Every file in it has the time SOURCE_DATE_EPOCH.
package main

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/deb"
	_ "github.com/goreleaser/nfpm/v2/rpm"
)

func main() {
	log.SetFlags(0)
	seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if len(os.Args) != 4 || err != nil {
		log.Fatal("Usage: SOURCE_DATE_EPOCH=SECONDS pack zip FOLDER FILE, or pack deb|rpm NFPM_CONFIG FOLDER")
	}
	format, from, to, modified := os.Args[1], os.Args[2], os.Args[3], time.Unix(seconds, 0).UTC()
	if format == "zip" {
		err = create(to, func(out io.Writer) error { return writeZip(out, from, modified) })
	} else {
		err = writePackage(format, from, to, modified)
	}
	if err != nil {
		log.Fatalf("Cannot pack the %s: %v", format, err)
	}
}

func create(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// writeZip keeps the folder's own name, as the top of the archive.
func writeZip(out io.Writer, folder string, modified time.Time) error {
	archive, parent := zip.NewWriter(out), os.DirFS(filepath.Dir(folder))
	err := fs.WalkDir(parent, filepath.Base(folder), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(parent, name)
		if err != nil {
			return err
		}
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified})
		if err == nil {
			_, err = file.Write(content)
		}
		return err
	})
	return errors.Join(err, archive.Close())
}

// writePackage names the package as its format's convention has it.
func writePackage(format, configFile, folder string, modified time.Time) error {
	packager, err := nfpm.Get(format)
	if err != nil {
		return err
	}
	config, err := nfpm.ParseFile(configFile)
	if err != nil {
		return err
	}
	info, err := config.Get(format)
	if err != nil {
		return err
	}
	info.MTime = modified
	info = nfpm.WithDefaults(info)
	return create(filepath.Join(folder, packager.ConventionalFileName(info)), func(out io.Writer) error { return packager.Package(info, out) })
}
