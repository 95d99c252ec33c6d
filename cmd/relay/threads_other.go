//go:build !linux

package main

import "context"

// followLoad leaves the threads to Go: the gain has been measured only on Linux.
func followLoad(context.Context) {}
