package gns

import (
	"fmt"
	"strconv"
	"strings"

	"snaprelay/adapters"
	"snaprelay/adapters/gns/internal/native"
)

// A game's own reasons for closing are these and those between. The first says nothing, as data 0 does.
const (
	plainReason = 1000
	lastReason  = 2999
)

// The library gives these when the other end falls silent.
const remoteTimeout, miscTimeout = 4001, 5003

// dataPrefix starts the text that carries disconnect data which is no reason.
const dataPrefix = "data "

func reasonOf(data uint32, text string) (int32, string) {
	switch {
	case data == 0:
		return plainReason, text
	case data > plainReason && data <= lastReason:
		return int32(data), text
	}
	return plainReason, fmt.Sprint(dataPrefix, data)
}

func endOf(state, reason int32, text string) *adapters.Ended {
	if state != native.ClosedByPeer && (reason == remoteTimeout || reason == miscTimeout) {
		return &adapters.Ended{Cause: fmt.Errorf("%w: GameNetworkingSockets reports %d, %q", adapters.ErrTimedOut, reason, text)}
	}
	if state != native.ClosedByPeer || reason < plainReason || reason > lastReason {
		return &adapters.Ended{Cause: fmt.Errorf("GameNetworkingSockets reports %d, %q", reason, text)}
	}
	if reason != plainReason {
		return &adapters.Ended{Data: uint32(reason), Text: text}
	}
	digits, marked := strings.CutPrefix(text, dataPrefix)
	if data, err := strconv.ParseUint(digits, 10, 32); marked && err == nil {
		return &adapters.Ended{Data: uint32(data)}
	}
	return &adapters.Ended{Text: text}
}
