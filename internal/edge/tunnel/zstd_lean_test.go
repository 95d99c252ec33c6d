//go:build !lean

package tunnel

import (
	"os/exec"
	"testing"
)

// The browser's usual module has other code for zstd, which builds anywhere.
func TestTheLeanBuildsZstdCanBeRead(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds packages again")
	}
	tests := "^Test(AnyMessageArrivesAsItLeft|MessagesBeyondTheBound|TwoModelsStayInStep)"
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-tags", "lean", "-run", tests, ".", "../lossless").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
