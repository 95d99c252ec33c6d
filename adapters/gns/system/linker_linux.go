//go:build amd64 || arm64

package system

import (
	"github.com/ebitengine/purego"

	"snaprelay/adapters/gns/internal/native"
)

func init() { native.System = linker{} }

type linker struct{}

func (linker) Open(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func (linker) Find(library uintptr, symbol string) (uintptr, error) {
	return purego.Dlsym(library, symbol)
}

func (linker) Bind(function any, address uintptr) { purego.RegisterFunc(function, address) }

func (linker) Callback(function any) uintptr { return purego.NewCallback(function) }
