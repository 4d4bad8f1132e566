package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// deniedCalls closes what Landlock leaves open on most kernels: sockets,
// truncating a file by name, and leaving the process group, which
// would be out of the watchdog's reach.
var deniedCalls = []uint32{
	unix.SYS_SOCKET, unix.SYS_IO_URING_SETUP, unix.SYS_TRUNCATE, unix.SYS_SETSID, unix.SYS_SETPGID,
}

// Lean is released for these two.
var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// filterSystemCalls filters the calling thread, and whatever it executes.
func filterSystemCalls(network bool) error {
	arch, known := auditArch[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is none for %s", runtime.GOARCH)
	}
	const (
		numberOffset, archOffset, firstArgumentOffset = 0, 4, 16 // in struct seccomp_data
		firstX32Call                                  = 0x40000000
		load                                          = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual                                       = unix.BPF_JMP | unix.BPF_JEQ
	)
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	deny := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)}
	filter := []unix.SockFilter{
		{Code: load, K: archOffset}, {Code: ifEqual, K: arch, Jt: 1}, deny,
		{Code: load, K: numberOffset}, {Code: unix.BPF_JMP | unix.BPF_JGE, K: firstX32Call, Jf: 1}, deny,
	}
	if network {
		filter = append(filter, []unix.SockFilter{
			{Code: ifEqual, K: unix.SYS_SOCKET, Jf: 5},
			{Code: load, K: firstArgumentOffset},
			{Code: ifEqual, K: unix.AF_INET, Jt: 2}, {Code: ifEqual, K: unix.AF_INET6, Jt: 1}, deny, allow,
		}...)
	}
	for _, call := range deniedCalls {
		filter = append(filter, unix.SockFilter{Code: ifEqual, K: call, Jf: 1}, deny)
	}
	filter = append(filter, allow)

	runtime.LockOSThread()
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}
