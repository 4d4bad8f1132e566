package inode

import (
	"time"

	"golang.org/x/sys/unix"
)

// StampOf returns the stamp of the file at path, or the zero Stamp if there is none.
func StampOf(path string) Stamp {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &info) != nil {
		return Stamp{}
	}
	if info.Mask&unix.STATX_BTIME == 0 {
		return Stamp{Inode: info.Ino}
	}
	return Stamp{info.Ino, time.Unix(info.Btime.Sec, int64(info.Btime.Nsec)).UnixNano()}
}
