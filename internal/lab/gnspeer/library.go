package gnspeer

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

//go:embed testdata/peer.cpp
var source string

// unavailable is the status of scripts/unstable.sh when Debian unstable's packages could not be had.
const unavailable = 69

// unstable runs scripts/unstable.sh, and returns the lines that it prints.
func unstable(args ...string) ([]string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	out, err := exec.Command(filepath.Join(filepath.Dir(string(module)), "scripts/unstable.sh"), args...).Output()
	return strings.Split(strings.TrimSpace(string(out)), "\n"), err
}

var root = sync.OnceValues(func() ([]string, error) { return unstable("--root") })

// Require skips a test that cannot have the library, or in CI fails it, unless Debian unstable is to blame.
func Require(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs real GameNetworkingSockets")
	}
	_, err := root()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == unavailable {
		fmt.Fprintf(os.Stderr, "%s", exit.Stderr)
		t.Skipf("%s", exit.Stderr)
	}
	const advice = "GameNetworkingSockets is missing: run scripts/ensure-test-tools.sh"
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(advice)
	} else if err != nil {
		t.Skip(advice)
	}
}

// Command returns the words that run a program where it finds the library.
func Command(t testing.TB, program string) []string {
	t.Helper()
	Require(t)
	words, err := unstable("--command", program)
	if err != nil {
		t.Fatal(err)
	}
	return words
}

// compiled returns the peer's executable. It is kept in memory, so that no file outlives its test.
var compiled = sync.OnceValues(func() ([]byte, error) {
	folder, err := os.MkdirTemp("", "gnspeer")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	top, _ := root()
	libraries, _ := filepath.Glob(filepath.Join(top[0], "usr/lib/*/libGameNetworkingSockets.so"))
	program := filepath.Join(folder, "peer")
	compile := exec.Command("c++", append([]string{"-O1", "-o", program, "-I" + filepath.Join(top[0], "usr/include/GameNetworkingSockets"),
		"-x", "c++", "-", "-x", "none", "-Wl,--allow-shlib-undefined"}, libraries...)...)
	compile.Stdin = strings.NewReader(source)
	if out, err := compile.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling the peer: %w\n%s", err, out)
	}
	return os.ReadFile(program)
})
