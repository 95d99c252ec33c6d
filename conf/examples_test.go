package conf

import (
	"path/filepath"
	"testing"
)

func TestExamplesAreValid(t *testing.T) {
	paths, err := filepath.Glob("*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for _, profile := range []string{"baseline", "exact", "quantized", "sleep", "rate", "budget", "compressed", "all", "steam"} {
		paths = append(paths, filepath.Join("profiles", profile+".yaml"))
	}
	for _, path := range paths {
		c, err := Load(path, Overrides{})
		if err != nil {
			t.Error(err)
		} else if len(c.Warnings) > 0 {
			t.Errorf("%s warns: %v", path, c.Warnings)
		}
	}
}
