// Package native declares the part of GameNetworkingSockets' flat C API that the transport uses.
package native

import (
	"errors"
	"fmt"
	"runtime"
)

// Linker reaches C code.
type Linker interface {
	Open(path string) (library uintptr, err error)
	Find(library uintptr, symbol string) (address uintptr, err error)
	// Bind sets the function that its first argument points to.
	Bind(function any, address uintptr)
	// Callback returns the address at which C can call a function. It is never freed.
	Callback(function any) uintptr
}

// System is nil unless the program imports adapters/gns/system.
var System Linker

// systemNames are the library's names as its own build and Debian install it.
var systemNames = []string{"libGameNetworkingSockets.so", "libGameNetworkingSockets.so.1", "libGameNetworkingSockets.so.1debian1"}

// Library holds the functions. Those that take a uintptr first want the result of Sockets or Utils there.
type Library struct {
	Handle uintptr

	Init              func(*Identity, *[1024]byte) bool
	Kill              func()
	SetManualPollMode func(bool)
	Poll              func(millis int32)
	Sockets, Utils    func() uintptr
	Release           func(*Message)

	Allocate  func(utils uintptr, size int32) *Message
	SetGlobal func(utils uintptr, key, value int32) bool

	Listen         func(s uintptr, at *Address, count int32, options *Option) uint32
	CloseListener  func(s uintptr, listener uint32) bool
	Connect        func(s uintptr, to *Address, count int32, options *Option) uint32
	Accept         func(s uintptr, conn uint32) int32
	Close          func(s uintptr, conn uint32, reason int32, text string, linger bool) bool
	ConfigureLanes func(s uintptr, conn uint32, count int32, priorities, weights uintptr) int32
	Send           func(s uintptr, count int32, messages **Message, results *int64, releaseFailed bool)
	Flush          func(s uintptr, conn uint32) int32
	Status         func(s uintptr, conn uint32, status *Status, lanes int32, each *LaneStatus) int32
	NewGroup       func(s uintptr) uint32
	SetGroup       func(s uintptr, conn, group uint32) bool
	ReceiveOnGroup func(s uintptr, group uint32, into **Message, most int32) int32
	ReceiveOnConn  func(s uintptr, conn uint32, into **Message, most int32) int32
	RunCallbacks   func(s uintptr)
}

// Load opens the library at a path, or with none the system's.
func Load(path string) (*Library, error) {
	if System == nil && runtime.GOOS == "linux" {
		return nil, errors.New("this binary has no GameNetworkingSockets: run relay-gns in its place, which the Linux archives hold and `make gns` builds")
	} else if System == nil {
		return nil, errors.New("this binary has no GameNetworkingSockets: that takes relay-gns, which is for Linux only")
	}
	handle, path, err := open(path)
	if err != nil {
		return nil, err
	}
	l := &Library{Handle: handle}
	const sockets, utils = "SteamAPI_ISteamNetworkingSockets_", "SteamAPI_ISteamNetworkingUtils_"
	for _, f := range []struct {
		symbol   string
		function any
	}{
		{"GameNetworkingSockets_Init", &l.Init},
		{"GameNetworkingSockets_Kill", &l.Kill},
		{"SteamNetworkingSockets_SetManualPollMode", &l.SetManualPollMode},
		{"SteamNetworkingSockets_Poll", &l.Poll},
		{"SteamAPI_SteamNetworkingSockets_v009", &l.Sockets},
		{"SteamAPI_SteamNetworkingUtils_v003", &l.Utils},
		{"SteamAPI_SteamNetworkingMessage_t_Release", &l.Release},
		{utils + "AllocateMessage", &l.Allocate},
		{utils + "SetGlobalConfigValueInt32", &l.SetGlobal},
		{sockets + "CreateListenSocketIP", &l.Listen},
		{sockets + "CloseListenSocket", &l.CloseListener},
		{sockets + "ConnectByIPAddress", &l.Connect},
		{sockets + "AcceptConnection", &l.Accept},
		{sockets + "CloseConnection", &l.Close},
		{sockets + "ConfigureConnectionLanes", &l.ConfigureLanes},
		{sockets + "SendMessages", &l.Send},
		{sockets + "FlushMessagesOnConnection", &l.Flush},
		{sockets + "GetConnectionRealTimeStatus", &l.Status},
		{sockets + "CreatePollGroup", &l.NewGroup},
		{sockets + "SetConnectionPollGroup", &l.SetGroup},
		{sockets + "ReceiveMessagesOnPollGroup", &l.ReceiveOnGroup},
		{sockets + "ReceiveMessagesOnConnection", &l.ReceiveOnConn},
		{sockets + "RunCallbacks", &l.RunCallbacks},
	} {
		address, err := System.Find(handle, f.symbol)
		if err != nil {
			return nil, fmt.Errorf("%s has no %s: it must be the open-source GameNetworkingSockets, with lanes, and not Steam's own library", path, f.symbol)
		}
		System.Bind(f.function, address)
	}
	return l, nil
}

func open(path string) (handle uintptr, opened string, err error) {
	if path != "" {
		if handle, err = System.Open(path); err != nil {
			err = fmt.Errorf("cannot load GameNetworkingSockets: %w", err)
		}
		return handle, path, err
	}
	var failures []error
	for _, name := range systemNames {
		if handle, err = System.Open(name); err == nil {
			return handle, name, nil
		}
		failures = append(failures, err)
	}
	return 0, "", fmt.Errorf("cannot load GameNetworkingSockets: install it, or name its file with the key library, or relay connect's --library:\n%w", errors.Join(failures...))
}
