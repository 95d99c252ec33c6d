// Package libenet is a thin binding to the system's libenet, 1.3.17 or later,
// and the only package that uses cgo. It starts no goroutines and takes no
// locks: calls on one Host and its peers must not overlap.
package libenet

/*
#cgo LDFLAGS: -lenet
#cgo darwin,arm64 CFLAGS: -I/opt/homebrew/include
#cgo darwin,arm64 LDFLAGS: -L/opt/homebrew/lib
#cgo darwin,amd64 CFLAGS: -I/usr/local/include
#cgo darwin,amd64 LDFLAGS: -L/usr/local/lib
#include <enet/enet.h>
*/
import "C"

import (
	"fmt"
	"unsafe"
)

// Version returns the version of the linked library, such as "1.3.17".
func Version() string {
	v := uint32(C.enet_linked_version())
	return fmt.Sprintf("%d.%d.%d", v>>16&0xff, v>>8&0xff, v&0xff)
}

// bytesPointer lends b to C for the length of one call.
func bytesPointer(b []byte) *C.enet_uint8 {
	return (*C.enet_uint8)(unsafe.SliceData(b))
}

// The first call to enet_crc32 fills a shared table in some versions, which two hosts must not race to do.
func init() { C.enet_crc32(nil, 0) }
