package main

import (
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	point = "type Point struct{ X int }; func (Point) Len() int { return 0 }"
	rest  = "; type Shape interface{ Area() int }; func Origin() Point { return Point{} }"
	user  = `import "m/a"; func Use(a.Point) {}`
	alias = `import "m/a/internal/b"; type Point = b.Point`
)

// module loads packages from their declarations, by folder.
func module(t *testing.T, files *token.FileSet, sources map[string]string) []*types.Package {
	folder, content := t.TempDir(), map[string]string{"go.mod": "module m\ngo 1.26"}
	for path, source := range sources {
		content[path+"/source.go"] = "package " + filepath.Base(path) + "; " + source
	}
	for path, text := range content {
		path = filepath.Join(folder, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	public, err := load(files, folder)
	if err != nil {
		t.Fatal(err)
	}
	return public
}

func TestOnlyWhatBreaksAnImporterIsABreak(t *testing.T) {
	baseline, files := filepath.Join(t.TempDir(), "api.zip"), token.NewFileSet()
	if err := writeBaseline(baseline, files, module(t, files, map[string]string{"a": point + rest, "c": user, "internal/d": "func F() {}"})); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		sources map[string]string
		broken  string
	}{
		"an addition":          {map[string]string{"a": point + rest + "; func New() {}", "c": user}, ""},
		"a move":               {map[string]string{"a": alias + rest, "a/internal/b": point, "c": user}, ""},
		"a move and a rename":  {map[string]string{"a": `import "m/b"; type Point = b.Spot` + rest, "b": strings.ReplaceAll(point, "Point", "Spot"), "c": user}, ""},
		"a move without field": {map[string]string{"a": alias + rest, "a/internal/b": strings.Replace(point, "X int", "", 1), "c": user}, "X: removed"},
		"a wider interface":    {map[string]string{"a": point + strings.Replace(rest, "Area()", "Edge(); Area()", 1), "c": user}, "Edge: added"},
		"a slice in a struct":  {map[string]string{"a": strings.Replace(point, "X int", "X int; y []int", 1) + rest, "c": user}, "comparable"},
		"a package less":       {map[string]string{"a": point + rest}, "m/c: removed"},
	} {
		t.Run(name, func(t *testing.T) {
			released, err := readBaseline(baseline)
			if err != nil {
				t.Fatal(err)
			}
			broken := ""
			for _, change := range compare(released, module(t, token.NewFileSet(), c.sources)) {
				if !change.Compatible {
					broken += change.Message + "\n"
				}
			}
			if !strings.Contains(broken, c.broken) || c.broken == "" && broken != "" {
				t.Errorf("got %q, want %q", broken, c.broken)
			}
		})
	}
}

func TestATypeMayComeOutFromBehindItsAlias(t *testing.T) {
	for declaration, breaks := range map[string]int{point: 0, strings.Replace(point, "X int", "", 1): 1} {
		released := module(t, token.NewFileSet(), map[string]string{"a": alias + rest, "a/internal/b": point})
		changes := compare(released, module(t, token.NewFileSet(), map[string]string{"a": declaration + rest}))
		if len(changes) != breaks {
			t.Errorf("%s: got %v", declaration, changes)
		}
	}
}
