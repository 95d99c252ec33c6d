//go:build !linux && !windows

package main

func tuneTimers() {}
