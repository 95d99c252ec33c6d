package draft

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheBrowsersBuildHoldsNoDrafting(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "snaprelay/cmd/wasm")
	list.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	packages, err := list.CombinedOutput()
	if err != nil || !strings.Contains(string(packages), "snaprelay/games/catalog\n") {
		t.Fatalf("%v: %s", err, packages)
	}
	for name := range strings.FieldsSeq(string(packages)) {
		if strings.Contains(name, "/draft") {
			t.Errorf("cmd/wasm imports %s", name)
		}
	}
}
