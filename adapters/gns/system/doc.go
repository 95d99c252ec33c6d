// Package system lets package gns load the library, on 64-bit Linux. Import it for that effect alone.
// It makes a program dynamically linked, even without cgo, so the relay has it only under the build tag gns.
package system
