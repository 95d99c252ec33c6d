package program

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const releasedCommit = "35bf179"

// Released returns the path of the released relay, with its browser client: the one that RELAY_RELEASED names, or else one built from the history. It needs Main.
func Released(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("RELAY_RELEASED"); path != "" {
		return path
	}
	top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err == nil {
		err = run("git", "cat-file", "-e", releasedCommit+"^{commit}")
	}
	if err != nil {
		const advice = "NOT CHECKED against the release: this checkout lacks " + releasedCommit + "; fetch the whole history, or set RELAY_RELEASED to that build"
		fmt.Fprintln(os.Stderr, advice)
		t.Skip(advice)
	}
	build, _ := builds.LoadOrStore(releasedCommit, sync.OnceValues(func() (string, error) { return buildReleased(strings.TrimSpace(string(top))) }))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func buildReleased(repository string) (string, error) {
	source, err := os.MkdirTemp(builtInto, "released")
	if err != nil {
		return "", err
	}
	archive, path := filepath.Join(source, "source.tar"), filepath.Join(source, "relay")
	for _, command := range [][]string{
		{"git", "-C", repository, "archive", "-o", archive, releasedCommit},
		{"tar", "-C", source, "-xf", archive},
		{filepath.Join(source, "scripts/wasm.sh")},
		{"go", "-C", source, "build", "-trimpath", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/relay"},
	} {
		if err := run(command[0], command[1:]...); err != nil {
			return "", err
		}
	}
	return path, nil
}
