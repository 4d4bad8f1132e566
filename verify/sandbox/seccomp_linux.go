package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// deniedCalls closes what Landlock leaves open on most kernels: sockets,
// truncating a file by name, and leaving the process group, which
// would be out of the watchdog's reach.
var deniedCalls = []uint32{
	unix.SYS_SOCKET, unix.SYS_IO_URING_SETUP, unix.SYS_TRUNCATE, unix.SYS_SETSID, unix.SYS_SETPGID,
}

// attributeCalls change a file's mode, owner, times or attributes, which Landlock
// lets pass for any file of the user's. A program that may write needs them.
var attributeCalls = append([]uint32{
	unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
	unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
	unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
}, olderAttributeCalls[runtime.GOARCH]...)

// olderAttributeCalls are chmod, chown, lchown, utime, utimes and futimesat, which arm64 lacks.
var olderAttributeCalls = map[string][]uint32{"amd64": {90, 92, 94, 132, 235, 261}}

// Lean is released for these two.
var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// filterSystemCalls filters the calling thread, and whatever it executes.
func filterSystemCalls(policy Policy) error {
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
	if policy.Network {
		filter = append(filter, []unix.SockFilter{
			{Code: ifEqual, K: unix.SYS_SOCKET, Jf: 5},
			{Code: load, K: firstArgumentOffset},
			{Code: ifEqual, K: unix.AF_INET, Jt: 2}, {Code: ifEqual, K: unix.AF_INET6, Jt: 1}, deny, allow,
		}...)
	}
	denied := deniedCalls
	if !slices.ContainsFunc(policy.Write, func(path string) bool { return path != os.DevNull }) {
		denied = slices.Concat(denied, attributeCalls)
	}
	for _, call := range denied {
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
