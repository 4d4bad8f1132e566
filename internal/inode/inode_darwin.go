package inode

import "golang.org/x/sys/unix"

// StampOf returns the zero Stamp if there is nothing at path.
func StampOf(path string) Stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Stamp{}
	}
	return Stamp{info.Ino, info.Btim.Nano()}
}
