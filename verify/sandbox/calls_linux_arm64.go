package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// openCalls gives the argument that holds each call's flags.
var openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2}

// arm64 has only the newer form of each call.
var (
	olderHarmlessCalls  []uint32
	olderAttributeCalls map[uint32]func(arguments) attributeChange
)
