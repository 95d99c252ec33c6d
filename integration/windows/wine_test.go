package windows

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"snaprelay/integration/internal/arena"
	"snaprelay/integration/internal/program"
)

const compiler = "x86_64-w64-mingw32-gcc"

func TestMain(m *testing.M) { program.Main(m, 2) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// machine is a Wine prefix with relay.exe and standin.exe in C:\Game Files.
type machine struct {
	folder string // as Linux names it
}

const gameFiles = `C:\Game Files\`

func newMachine(t *testing.T) machine {
	if testing.Short() {
		t.Skip("it builds for Windows and starts Wine")
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("it runs on Linux for amd64")
	}
	for _, tool := range []string{"wine", "wineserver", compiler} {
		if _, err := exec.LookPath(tool); err != nil {
			arena.Missing(t, tool+" was not found (Debian: apt-get install wine wine64 gcc-mingw-w64-x86-64-win32)")
		}
	}
	prefix := t.TempDir()
	t.Setenv("WINEPREFIX", prefix)
	t.Setenv("WINEDEBUG", "-all")
	t.Setenv("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=") // it would offer to download the first two
	t.Setenv("DISPLAY", "")
	t.Cleanup(func() { // these reach only the prefix's own server, and fail if it has gone
		_ = exec.Command("wineserver", "--kill").Run()
		_ = exec.Command("wineserver", "--wait").Run()
	})
	// Wine's services inherit the outputs of its first program, so this one has none that a test would wait for.
	must(t, exec.Command("wineserver", "--persistent=120").Run())
	must(t, exec.Command("wine", "wineboot", "--init").Run())

	m := machine{filepath.Join(prefix, "drive_c", "Game Files")}
	must(t, os.Mkdir(m.folder, 0o700))
	output(t, compiler, "-shared", "-o", filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll"), "testdata/bcryptprimitives.c", "-ladvapi32")
	output(t, "env", "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0", "go", "build", "-trimpath", "-ldflags=-w", "-overlay", overlay(t),
		"-o", m.folder+"/", "snaprelay/cmd/relay", "snaprelay/internal/lab/sim/standin")
	return m
}

// overlay returns a file for go build that leaves out a socket option which Wine refuses. A release keeps it.
func overlay(t *testing.T) string {
	original := filepath.Join(output(t, "go", "env", "GOROOT"), "src", "net", "fd_windows.go")
	source, err := os.ReadFile(original)
	must(t, err)
	patched, list := filepath.Join(t.TempDir(), "fd_windows.go"), filepath.Join(t.TempDir(), "overlay.json")
	call := regexp.MustCompile(`err = syscall\.WSAIoctl\(.*SIO_UDP_NETRESET.*`)
	must(t, os.WriteFile(patched, call.ReplaceAll(source, []byte("_ = windows.SIO_UDP_NETRESET")), 0o600))
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{original: patched}})
	must(t, err)
	must(t, os.WriteFile(list, text, 0o600))
	return list
}

func (m machine) relay(t *testing.T, args ...string) *program.Process {
	return program.Start(t, "wine", append([]string{gameFiles + "relay.exe"}, args...)...)
}

// save writes a file as editors do: under another name, which then replaces it.
func (m machine) save(t *testing.T, name, text string) {
	file := filepath.Join(m.folder, name)
	must(t, os.WriteFile(file+"~", []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
	must(t, os.Rename(file+"~", file))
}
