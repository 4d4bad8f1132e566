package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// fileIdentity names a file by its inode and, since Linux reuses those at once,
// its time of birth. A rename, a chown or a new mount changes neither.
func fileIdentity(path string) (string, error) {
	var info unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &info)
	if info.Mask&unix.STATX_BTIME == 0 {
		info.Btime = unix.StatxTimestamp{}
	}
	return fmt.Sprintf("inode %d, born %d.%09d\n", info.Ino, info.Btime.Sec, info.Btime.Nsec), os.NewSyscallError("statx "+path, err)
}
