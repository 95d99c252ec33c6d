package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAShrunkProgramRunsAsBefore(t *testing.T) {
	if _, err := exec.LookPath("node"); testing.Short() || err != nil && os.Getenv("CI") == "" {
		t.Skip("it builds for WebAssembly, and needs Node.js")
	}
	run := func(name string, args ...string) string {
		command := exec.CommandContext(t.Context(), name, args...)
		command.Env = []string{"PATH=" + os.Getenv("PATH")} // the runner has little room for more
		if name == "go" {
			command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
		}
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.TrimSpace(string(out))
	}
	path := filepath.Join(t.TempDir(), "program.wasm")
	run("go", "build", "-trimpath", "-o", path, "./testdata/runtime")
	module, _ := os.ReadFile(path)
	shrunk, err := shrink(module)
	if err == nil {
		err = write(path, shrunk)
	}
	if err != nil {
		t.Fatal(err)
	}
	got := run("node", filepath.Join(run("go", "env", "GOROOT"), "lib", "wasm", "wasm_exec_node.js"), path)
	if !strings.HasPrefix(got, "12502500 runtime error: index out of range [3] with length 1") || !strings.Contains(got, "main.main(") || strings.Contains(got, "main.go") {
		t.Errorf("it printed %s", got)
	}
	if _, err := shrink(module[:len(module)/2]); err == nil {
		t.Error("half a module was taken")
	}
}

func TestAFileIsWrittenOnlyWhenTheModuleHasChanged(t *testing.T) {
	for _, extension := range []string{".wasm", ".gz", ".br"} {
		path := filepath.Join(t.TempDir(), "module"+extension)
		var last os.FileInfo
		for i, module := range []string{"one", "one", "two"} {
			err := write(path, []byte(module))
			packed, _ := os.ReadFile(path)
			info, _ := os.Stat(path)
			if err != nil || !bytes.Equal(expand(extension, packed), []byte(module)) || os.SameFile(last, info) != (i == 1) {
				t.Errorf("%s, write %d: %q, %v", extension, i, packed, err)
			}
			last = info
		}
	}
}
