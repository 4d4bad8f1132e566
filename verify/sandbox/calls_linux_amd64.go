package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// olderHarmlessCalls are the earlier forms of harmlessCalls, which only amd64 has.
var olderHarmlessCalls = []uint32{
	unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK, unix.SYS_GETDENTS, unix.SYS_CREAT,
	unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_MKNOD, unix.SYS_UNLINK, unix.SYS_SYMLINK, unix.SYS_LINK, unix.SYS_RENAME,
	unix.SYS_DUP2, unix.SYS_PIPE, unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_CREATE, unix.SYS_EPOLL_WAIT, unix.SYS_EVENTFD,
	unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_ARCH_PRCTL, unix.SYS_GETPGRP, unix.SYS_ALARM, unix.SYS_PAUSE, unix.SYS_TIME,
}

// openCalls gives the argument that holds each call's flags.
var openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2, unix.SYS_OPEN: 1}

// olderAttributeCalls are the earlier forms of attributeCalls.
var olderAttributeCalls = map[uint32]func(arguments) attributeChange{
	unix.SYS_CHMOD: func(a arguments) attributeChange { return attributeChange{atPath(workingDir, a[0], 0), setMode(a[1])} },
	unix.SYS_CHOWN: func(a arguments) attributeChange { return attributeChange{atPath(workingDir, a[0], 0), keepOwner} },
	unix.SYS_LCHOWN: func(a arguments) attributeChange {
		return attributeChange{atPath(workingDir, a[0], unix.AT_SYMLINK_NOFOLLOW), keepOwner}
	},
}
