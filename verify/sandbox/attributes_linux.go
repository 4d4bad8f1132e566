package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// attributeCalls decodes each call that sets a file's mode, owner or times.
var attributeCalls = func() map[uint32]func(arguments) attributeChange {
	calls := map[uint32]func(arguments) attributeChange{
		unix.SYS_FCHMOD:    func(a arguments) attributeChange { return attributeChange{atDescriptor(a[0]), setMode(a[1])} },
		unix.SYS_FCHMODAT:  func(a arguments) attributeChange { return attributeChange{atPath(a[0], a[1], 0), setMode(a[2])} },
		unix.SYS_FCHMODAT2: func(a arguments) attributeChange { return attributeChange{atPath(a[0], a[1], a[3]), setMode(a[2])} },
		unix.SYS_FCHOWN:    func(a arguments) attributeChange { return attributeChange{atDescriptor(a[0]), keepOwner} },
		unix.SYS_FCHOWNAT:  func(a arguments) attributeChange { return attributeChange{atPath(a[0], a[1], a[4]), keepOwner} },
		unix.SYS_UTIMENSAT: func(a arguments) attributeChange { return attributeChange{atPath(a[0], a[1], a[3]), setTimes(a[2])} },
	}
	maps.Copy(calls, olderAttributeCalls)
	return calls
}()

// An attributeChange is a call that the broker makes in the caller's place.
type attributeChange struct {
	location location
	apply    func(caller, openedFile) error
}

// perform checks and makes the change. It opens the file once and works on that descriptor, so the caller gains nothing by
// rewriting the path, or swapping a link, in between.
func (change attributeChange) perform(c caller, writable []string) error {
	descriptor, err := change.location.open(c)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(descriptor) }()
	file := openedFile{link: fmt.Sprint("/proc/self/fd/", descriptor)}
	path, err := os.Readlink(file.link)
	if err != nil {
		return err
	}
	file.writable = slices.ContainsFunc(writable, func(folder string) bool { return within(folder, path) })
	return change.apply(c, file)
}

// A openedFile is one that the broker has open.
type openedFile struct {
	link     string // leads to the file itself, even if that is a symbolic link
	writable bool   // by the permissions
}

// setMode returns the change for chmod, without the set-id bits. Outside the writable folders it accepts only the mode that
// a file has: Lake sets that again on the built files that a build borrows from the user.
func setMode(mode uint64) func(caller, openedFile) error {
	const permissions = 0o777
	return func(_ caller, file openedFile) error {
		if file.writable {
			return unix.Chmod(file.link, uint32(mode&permissions))
		}
		var status unix.Stat_t
		if err := unix.Stat(file.link, &status); err != nil || uint64(status.Mode&^unix.S_IFMT) != mode {
			return unix.EACCES
		}
		return nil
	}
}

// keepOwner answers chown without changing the owner, so that tar, which as root restores owners, does not fail.
func keepOwner(_ caller, file openedFile) error {
	if !file.writable {
		return unix.EACCES
	}
	return nil
}

// setTimes returns the change for utimensat. address is that of the two times, or 0 for now.
func setTimes(address uint64) func(caller, openedFile) error {
	return func(c caller, file openedFile) error {
		if !file.writable {
			return unix.EACCES
		}
		var times []unix.Timespec
		if address != 0 {
			times = make([]unix.Timespec, 2)
			if _, err := binary.Decode(c.read(address, binary.Size(times)), binary.NativeEndian, times); err != nil {
				return unix.EACCES
			}
		}
		return unix.UtimesNanoAt(unix.AT_FDCWD, file.link, times, 0)
	}
}

// A location is how a call names a file.
type location struct {
	descriptor int32  // of the caller's, or AT_FDCWD
	path       uint64 // its address, or 0 for the descriptor's own file
	flags      uint64
}

// workingDir is AT_FDCWD, as a call's argument.
const workingDir = 1<<32 + unix.AT_FDCWD

func atPath(folder, path, flags uint64) location { return location{int32(folder), path, flags} }

func atDescriptor(descriptor uint64) location { return atPath(descriptor, 0, 0) }

// open finds the file as the caller would, and returns a descriptor that only names it.
func (l location) open(c caller) (int, error) {
	const flags = unix.O_PATH | unix.O_CLOEXEC
	start := c.proc(fmt.Sprint("fd/", l.descriptor))
	if l.descriptor == unix.AT_FDCWD {
		start = c.proc("cwd")
	}
	if l.path == 0 {
		return unix.Open(start, flags, 0)
	}
	text, _, ended := bytes.Cut(c.read(l.path, unix.PathMax), []byte{0})
	path := string(text)
	switch own, isOwn := strings.CutPrefix(path, "/proc/self/"); {
	case !ended:
		return 0, unix.EACCES
	case path == "" && l.flags&unix.AT_EMPTY_PATH != 0:
		return unix.Open(start, flags, 0)
	case path == "":
		return 0, unix.ENOENT
	case isOwn: // the C library names an open file so
		path = c.proc(own)
	case path[0] != '/':
		path = start + "/" + path
	}
	if l.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		return unix.Open(path, flags|unix.O_NOFOLLOW, 0)
	}
	return unix.Open(path, flags, 0)
}

// A caller is the thread that waits for the broker's answer.
type caller uint32

func (c caller) proc(entry string) string { return fmt.Sprintf("/proc/%d/%s", c, entry) }

// read returns as many of the bytes at an address as can be read.
func (c caller) read(address uint64, size int) []byte {
	memory, err := os.Open(c.proc("mem"))
	if err != nil {
		return nil
	}
	defer func() { _ = memory.Close() }()
	content := make([]byte, size)
	count, _ := memory.ReadAt(content, int64(address))
	return content[:count]
}
