// Command apicheck compares the exported API of the module in the working directory with a released one.
// It is a module of its own, so that the relay does not depend on apidiff. scripts/check-api.sh runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"log"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	record := flag.Bool("record", false, "write the baseline, and compare nothing")
	added := flag.Bool("added", false, "also list what was added")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("Usage: apicheck [-record] [-added] BASELINE")
	}
	files := token.NewFileSet()
	current, err := load(files, ".")
	if err != nil {
		log.Fatal(err)
	}
	if *record {
		if err := writeBaseline(flag.Arg(0), files, current); err != nil {
			log.Fatal(err)
		}
		return
	}
	released, err := readBaseline(flag.Arg(0))
	if err != nil {
		log.Fatalf("The released API cannot be read: %v", err)
	}
	broken := false
	for _, change := range compare(released, current) {
		if !change.Compatible {
			broken = true
			fmt.Println("broken:", change.Message)
		} else if *added {
			fmt.Println(change.Message)
		}
	}
	if broken {
		os.Exit(1)
	}
}

// load returns the packages in a folder that another module can import.
func load(files *token.FileSet, folder string) (public []*types.Package, err error) {
	loaded, err := packages.Load(&packages.Config{Fset: files, Dir: folder, Mode: packages.NeedName | packages.NeedTypes}, "./...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the module does not build")
	}
	for _, p := range loaded {
		if p.Name != "main" && p.Types.Scope().Len() > 0 && !isInternal(p.Types) {
			public = append(public, p.Types)
		}
	}
	return public, nil
}

func compare(released, current []*types.Package) []apidiff.Change {
	for _, before := range released {
		if i := slices.IndexFunc(current, func(p *types.Package) bool { return p.Path() == before.Path() }); i >= 0 {
			bringBackMovedTypes(before, current[i])
		}
	}
	changes := apidiff.ModuleChanges(&apidiff.Module{Packages: released}, &apidiff.Module{Packages: current}).Changes
	slices.SortFunc(changes, func(a, b apidiff.Change) int { return strings.Compare(a.Message, b.Message) })
	return changes
}

// bringBackMovedTypes treats a type behind an alias as declared where importers name it.
// apidiff takes a move for a break, and would not look at the type's fields and methods.
func bringBackMovedTypes(before, after *types.Package) {
	for _, name := range before.Scope().Names() {
		was, is := namedType(before, name), namedType(after, name)
		if was == nil || is == nil || was.Obj().Pkg() != before && !isInternal(was.Obj().Pkg()) {
			continue
		}
		for home, named := range map[*types.Package]*types.Named{before: was, after: is} {
			if named.Obj().Pkg() != home {
				*named.Obj() = *types.NewTypeName(token.NoPos, home, name, named)
			}
		}
	}
}

// namedType returns the declared type that an exported name stands for, or nil.
func namedType(p *types.Package, name string) *types.Named {
	if object, ok := p.Scope().Lookup(name).(*types.TypeName); ok && object.Exported() {
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && named.Obj().Pkg() != nil && named.TypeArgs().Len() == 0 {
			return named
		}
	}
	return nil
}

func isInternal(p *types.Package) bool {
	return slices.Contains(strings.Split(p.Path(), "/"), "internal")
}
