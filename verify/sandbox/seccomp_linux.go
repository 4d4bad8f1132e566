package sandbox

import (
	"maps"
	"math"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	numberOffset, archOffset, argumentsOffset = 0, 4, 16 // in struct seccomp_data

	load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	ifEqual = unix.BPF_JMP | unix.BPF_JEQ

	allBits        = math.MaxUint32
	socketTypeMask = 0xf
)

// The verdicts of a filter.
var (
	allow     = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	askBroker = unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	deny      = failWith(unix.EACCES)
)

func failWith(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

// A filter is a seccomp program under construction. The first rule that names a call decides it.
type filter []unix.SockFilter

func newFilter() filter {
	return filter{{Code: load, K: archOffset}, {Code: ifEqual, K: auditArch, Jt: 1}, deny, {Code: load, K: numberOffset}}
}

// always gives calls one verdict.
func (f *filter) always(verdict unix.SockFilter, calls ...uint32) {
	for _, call := range calls {
		*f = append(*f, unix.SockFilter{Code: ifEqual, K: call, Jf: 1}, verdict)
	}
}

// byArgument gives a call the verdict matched if the masked bits of an argument have one of the values, and else otherwise.
func (f *filter) byArgument(call, argument, mask uint32, values []uint32, matched, otherwise unix.SockFilter) {
	steps := filter{{Code: load, K: argumentsOffset + 8*argument}, {Code: unix.BPF_ALU | unix.BPF_AND, K: mask}}
	steps.always(matched, values...)
	*f = slices.Concat(*f, filter{{Code: ifEqual, K: call, Jf: uint8(len(steps) + 1)}}, steps, filter{otherwise})
}

// signalsToOthers lets this process signal itself, and gives other signals the verdict.
func (f *filter) signalsToOthers(verdict unix.SockFilter) {
	for _, call := range signalCalls {
		f.byArgument(call, 0, allBits, []uint32{uint32(os.Getpid())}, allow, verdict)
	}
}

// install applies the filter to the calling thread and to all that it starts.
// The result is what seccomp(2) returns for those flags.
func (f filter) install(otherwise unix.SockFilter, flags uintptr) (int, error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	f = append(f, otherwise)
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

// filterSystemCalls allows only the calls that cannot reach past Landlock.
func (l launch) filterSystemCalls() error {
	f := newFilter()
	// Before Linux 6.2, Landlock takes emptying a file that is not opened for writing for reading it.
	const truncating = unix.O_TRUNC | unix.O_ACCMODE
	for call, flags := range openCalls {
		f.byArgument(call, flags, truncating, []uint32{unix.O_TRUNC | unix.O_RDONLY, truncating}, deny, allow)
	}
	f.byArgument(unix.SYS_FCNTL, 1, allBits, harmlessFcntls, allow, failWith(unix.EINVAL))
	f.byArgument(unix.SYS_IOCTL, 1, allBits, harmlessIoctls, allow, failWith(unix.ENOTTY))
	f.byArgument(unix.SYS_CLONE, 0, unix.CLONE_NEWUSER, []uint32{0}, allow, deny)
	f.byArgument(unix.SYS_PRLIMIT64, 0, allBits, []uint32{0}, allow, deny) // 0 is the caller
	// One of a pair of datagram sockets could send to any that has a name.
	f.byArgument(unix.SYS_SOCKETPAIR, 1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow, deny)
	if l.Permissions.Network {
		f.byArgument(unix.SYS_SOCKET, 0, allBits, []uint32{unix.AF_INET, unix.AF_INET6}, allow, deny)
	}

	// What this filter allows, the broker's still sends to the broker.
	attributes := slices.Collect(maps.Keys(attributeCalls))
	if l.Brokered {
		f.always(allow, attributes...)
	}
	if l.Brokered || l.scopesSignals() {
		f.always(allow, signalCalls...)
	}
	f.signalsToOthers(deny)
	f.always(deny, slices.Concat(attributes, deniedCalls)...)

	f.always(failWith(unix.ENOTSUP), extendedAttributeCalls...)
	f.always(allow, slices.Concat(harmlessCalls, olderHarmlessCalls)...)
	_, err := f.install(failWith(unix.ENOSYS), 0)
	return err
}

// divertToBroker returns the descriptor on which the calls that Landlock cannot judge will arrive.
func (l launch) divertToBroker() (listener int, err error) {
	f := newFilter()
	f.always(askBroker, slices.Collect(maps.Keys(attributeCalls))...)
	if !l.scopesSignals() {
		f.signalsToOthers(askBroker)
	}
	return f.install(allow, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
}
