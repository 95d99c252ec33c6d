//go:build !js

package frame

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func runGo(t *testing.T, target []string, arguments ...string) string {
	command := exec.CommandContext(t.Context(), "go", arguments...)
	command.Env = append(append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS="), target...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(arguments, " "), err, out)
	}
	return string(out)
}

func TestWebAssemblyDecodesTheGoldenVectors(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles for WebAssembly")
	}
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") == "" {
		t.Skip("it needs Node.js")
	}
	runner := filepath.Join(strings.TrimSpace(runGo(t, nil, "env", "GOROOT")), "lib", "wasm", "go_js_wasm_exec")
	out := runGo(t, []string{"GOOS=js", "GOARCH=wasm"}, "test", "-exec", runner, "-v", "-run", "^TestGoldenVectors$", ".")
	if !strings.Contains(out, "--- PASS: TestGoldenVectors") {
		t.Error(out)
	}
}

// On arm64 the compiler may join a multiplication and an addition, which then round once instead of twice.
func TestNoPredictionIsFusedOnArm64(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles for arm64")
	}
	// These decide only what an encoder sends.
	encoderOnly := []string{"(*Params).CanQuantize", "(*Params).near", "CanQuantizeScale"}
	listing := runGo(t, []string{"GOOS=linux", "GOARCH=arm64"}, "build", "-gcflags=-S", "./internal/codec")
	function, fused := "", 0
	for _, match := range regexp.MustCompile(`(?m)codec\.(\S+) STEXT|^.*\tFN?M(?:ADD|SUB)[SD]\t.*$`).FindAllStringSubmatch(listing, -1) {
		if match[1] != "" {
			function = match[1]
		} else if fused++; !slices.Contains(encoderOnly, function) {
			t.Errorf("%s:%s", function, match[0])
		}
	}
	if fused == 0 {
		t.Error("not even the encoder has a fused instruction, so this test cannot read the listing")
	}
}
