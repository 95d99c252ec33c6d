package demo

import (
	"errors"
	"syscall"
	"testing"
)

func TestWebMovesOnlyFromItsUsualPort(t *testing.T) {
	taken, err := listenForViewers("", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	other, err := listenForViewers("", taken.Addr().String())
	if err != nil {
		t.Fatalf("with the usual port taken: %v", err)
	}
	defer other.Close()
	if _, err := listenForViewers(taken.Addr().String(), "127.0.0.1:0"); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("with the chosen port taken: %v", err)
	}
}
