//go:build !linux

package store

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// fileIdentity names a file by its inode. A copy on macOS may keep the time of birth, but not that.
func fileIdentity(path string) (string, error) {
	var info unix.Stat_t
	err := unix.Stat(path, &info)
	return fmt.Sprintf("inode %d\n", info.Ino), os.NewSyscallError("stat "+path, err)
}
