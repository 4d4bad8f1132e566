package sandbox

import (
	"fmt"
	"math"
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

const (
	amd64Open      = 2 // arm64 has only openat
	socketTypeMask = 0xf

	numberOffset, archOffset, argumentsOffset = 0, 4, 16 // in struct seccomp_data
	firstX32Call                              = 0x40000000

	load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	ifEqual = unix.BPF_JMP | unix.BPF_JEQ
)

var (
	allow  = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	deny   = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)}
	absent = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
)

// byArgument settles a call: with matched if some bits of an argument have one of the values, and else with otherwise.
func byArgument(call, argument, mask uint32, values []uint32, matched, otherwise unix.SockFilter) []unix.SockFilter {
	steps := []unix.SockFilter{{Code: load, K: argumentsOffset + 8*argument}, {Code: unix.BPF_ALU | unix.BPF_AND, K: mask}}
	for _, value := range values {
		steps = append(steps, unix.SockFilter{Code: ifEqual, K: value, Jf: 1}, matched)
	}
	return slices.Concat([]unix.SockFilter{{Code: ifEqual, K: call, Jf: uint8(len(steps) + 1)}}, steps, []unix.SockFilter{otherwise})
}

// truncatesOnlyToWrite denies emptying a file that is not opened for writing. Before
// Linux 6.2, Landlock takes that for reading.
func truncatesOnlyToWrite(call, flags uint32) []unix.SockFilter {
	const bits = unix.O_TRUNC | unix.O_ACCMODE
	return byArgument(call, flags, bits, []uint32{unix.O_TRUNC | unix.O_RDONLY, bits}, deny, allow)
}

// filterSystemCalls filters the calling thread, and whatever it executes.
func filterSystemCalls(policy Policy) error {
	arch, known := auditArch[runtime.GOARCH]
	if !known {
		return fmt.Errorf("there is none for %s", runtime.GOARCH)
	}
	filter := slices.Concat(
		[]unix.SockFilter{
			{Code: load, K: archOffset}, {Code: ifEqual, K: arch, Jt: 1}, deny,
			{Code: load, K: numberOffset}, {Code: unix.BPF_JMP | unix.BPF_JGE, K: firstX32Call, Jf: 1}, deny,
			{Code: ifEqual, K: unix.SYS_OPENAT2, Jf: 1}, absent, // a filter cannot see its flags
		},
		truncatesOnlyToWrite(unix.SYS_OPENAT, 2),
		// One of a pair of datagram sockets could send to any that has a name.
		byArgument(unix.SYS_SOCKETPAIR, 1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow, deny))
	if arch == unix.AUDIT_ARCH_X86_64 {
		filter = append(filter, truncatesOnlyToWrite(amd64Open, 1)...)
	}
	if policy.Network {
		filter = append(filter, byArgument(unix.SYS_SOCKET, 0, math.MaxUint32, []uint32{unix.AF_INET, unix.AF_INET6}, allow, deny)...)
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
