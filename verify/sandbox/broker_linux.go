package sandbox

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A broker answers the system calls of a build that Landlock does not check and a
// filter cannot judge: those that change a file's attributes, and on older kernels
// signals. It runs outside the sandbox, in the build's parent, and needs no privilege.
type broker struct {
	listener int
	writable []string
}

type arguments [6]uint64

// notification is struct seccomp_notif of <linux/seccomp.h>.
type notification struct {
	id        uint64
	thread, _ uint32
	call, _   uint32
	_         uint64
	arguments arguments
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32 // negative
	flags uint32
}

// serve answers calls for as long as it can. After that, they fail.
func (b broker) serve() {
	defer func() { _ = unix.Close(b.listener) }()
	for {
		var n notification
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		switch errno {
		case 0:
			r := b.answer(n)
			// This fails only if the caller has been killed.
			_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
		case unix.EINTR, unix.ENOENT: // we or the caller were interrupted
		default:
			return
		}
	}
}

func (b broker) answer(n notification) response {
	r := response{id: n.id}
	var err error
	if slices.Contains(signalCalls, n.call) {
		// The kernel may go on with this call, since the caller cannot change its arguments any more.
		err = checkSignal(int(int32(n.arguments[0])))
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else {
		err = attributeCalls[n.call](n.arguments).perform(caller(n.thread), b.writable)
	}
	if err == nil {
		return r
	}
	errno := unix.EACCES
	errors.As(err, &errno)
	return response{id: n.id, errno: -int32(errno)}
}

// checkSignal permits a signal to the broker's process group, which is the build, or to a member of it.
func checkSignal(target int) error {
	group := -target
	if target >= 0 {
		var err error
		group, err = unix.Getpgid(target)
		if err != nil {
			return err
		}
	}
	if group != unix.Getpgrp() {
		return unix.EPERM
	}
	return nil
}
