// Image packs a root folder for each architecture into one archive of an OCI image, for image.sh.
//
//	image FILE NAME:TAG VERSION ARCHITECTURE=FOLDER...
//
// Every file in it has the time SOURCE_DATE_EPOCH.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

const usage = "Usage: SOURCE_DATE_EPOCH=SECONDS image FILE NAME:TAG VERSION ARCHITECTURE=FOLDER..."

// release is what goes into the archive.
type release struct {
	name, version string
	created       time.Time
	roots         []root
}

type root struct{ architecture, folder string }

func main() {
	log.SetFlags(0)
	seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if len(os.Args) < 5 || err != nil {
		log.Fatal(usage)
	}
	r := release{name: os.Args[2], version: os.Args[3], created: time.Unix(seconds, 0).UTC()}
	if r.roots, err = parseRoots(os.Args[4:]); err == nil {
		err = r.write(os.Args[1])
	}
	if err != nil {
		log.Fatalf("Cannot pack the image: %v", err)
	}
}

func parseRoots(args []string) (roots []root, err error) {
	seen := map[string]bool{}
	for _, arg := range args {
		architecture, folder, _ := strings.Cut(arg, "=")
		if architecture == "" || folder == "" {
			return nil, fmt.Errorf("%q is not ARCHITECTURE=FOLDER", arg)
		}
		if seen[architecture] {
			return nil, fmt.Errorf("%s is named twice", architecture)
		}
		seen[architecture] = true
		roots = append(roots, root{architecture, folder})
	}
	return roots, nil
}
