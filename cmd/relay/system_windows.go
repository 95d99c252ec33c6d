package main

import (
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// allowsDraining is never so: SIGTERM stands for a closed console or a shutdown, and Windows ends the process about 5 s later.
func allowsDraining(os.Signal) bool { return false }

var postMessage = windows.NewLazySystemDLL("user32.dll").NewProc("PostMessageW")

// passOn asks the game's windows to close. A game without any shares the console, and has had the signal from there.
func passOn(game *os.Process, _ os.Signal) {
	const closeMessage = 0x0010 // WM_CLOSE
	_ = windows.EnumWindows(windows.NewCallback(func(window windows.HWND, _ uintptr) uintptr {
		var owner uint32
		if _, err := windows.GetWindowThreadProcessId(window, &owner); err == nil && int(owner) == game.Pid && windows.IsWindowVisible(window) {
			_, _, _ = postMessage.Call(uintptr(window), closeMessage, 0, 0)
		}
		return 1 // go on to the next
	}), nil)
}

// createNew fails if the file exists. Windows ignores modes, so one that shuts out others becomes an access list that does.
func createNew(path string, mode fs.FileMode) (*os.File, error) {
	if mode&0o077 != 0 {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	handle, err := createPrivate(path)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func createPrivate(path string) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return 0, err
	}
	// Nothing is inherited from the folder, and this user has all access.
	onlyUser, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return 0, err
	}
	security := windows.SecurityAttributes{SecurityDescriptor: onlyUser}
	security.Length = uint32(unsafe.Sizeof(security))
	return windows.CreateFile(name, windows.GENERIC_WRITE, windows.FILE_SHARE_READ, &security, windows.CREATE_NEW, windows.FILE_ATTRIBUTE_NORMAL, 0)
}
