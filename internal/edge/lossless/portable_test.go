//go:build linux && amd64

package lossless

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// One bit of difference between two platforms would garble every later bundle.
func TestOtherPlatformsGiveTheSameBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles for WebAssembly")
	}
	run := func(t *testing.T, target []string, flags ...string) {
		command := exec.CommandContext(t.Context(), "go", append(append([]string{"test", "-v", "-run", "^TestGoldenVectors$"}, flags...), ".", "../motion")...)
		command.Env = append(append(os.Environ(), "CGO_ENABLED=0"), target...)
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestGoldenVectors") {
			t.Errorf("%v\n%s", err, out)
		}
	}
	t.Run("WebAssembly", func(t *testing.T) {
		if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") == "" {
			t.Skip("it needs Node.js")
		}
		root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
		if err != nil {
			t.Fatal(err)
		}
		run(t, []string{"GOOS=js", "GOARCH=wasm"}, "-exec", filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "go_js_wasm_exec"))
	})
}
