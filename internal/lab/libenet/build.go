// Package libenet lets tests talk to the real libenet. Each host is a small C program, on the test's clock and the test's network.
package libenet

import (
	"bytes"
	_ "embed" // the program's source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

//go:embed testdata/host.c
var source []byte

// Library is one version of libenet.
type Library struct {
	program string
	preload string // or empty for the system's
}

// System returns the libenet that is installed.
func System(t testing.TB) Library {
	t.Helper()
	if testing.Short() {
		t.Skip("needs libenet")
	}
	program := filepath.Join(t.TempDir(), "host")
	cc := exec.CommandContext(t.Context(), "cc", "-o", program, "-x", "c", "-", "-lenet")
	cc.Stdin = bytes.NewReader(source)
	if output, err := cc.CombinedOutput(); err != nil {
		missing(t, fmt.Sprintf("install a C compiler and libenet-dev: %v\n%s", err, output))
	}
	return Library{program: program}
}

// Each runs a test against the system's libenet, and against Debian unstable's.
func Each(t *testing.T, test func(*testing.T, Library)) {
	t.Helper()
	system := System(t)
	t.Run("system", func(t *testing.T) { test(t, system) })
	t.Run("unstable", func(t *testing.T) {
		root := os.Getenv("UNSTABLE")
		if cache, err := os.UserCacheDir(); root == "" && err == nil {
			root = filepath.Join(cache, "snaprelay-unstable")
		}
		found, _ := filepath.Glob(filepath.Join(root, "usr/lib/*/libenet.so.7"))
		if len(found) == 0 {
			missing(t, "libenet 1.3.18 is missing: run scripts/unstable.sh --fetch")
		}
		library := Library{system.program, found[0]}
		if version := library.Start(t, 0).ask('v', 0, nil).A; version < 0x010312 {
			t.Fatalf("%s has version %06x, which is before 1.3.18", found[0], version)
		}
		test(t, library)
	})
}

func missing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
}
