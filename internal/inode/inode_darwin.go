package inode

import "golang.org/x/sys/unix"

// StampOf returns the stamp of the file at path, or the zero Stamp if there is none.
func StampOf(path string) Stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Stamp{}
	}
	return Stamp{info.Ino, info.Btim.Nano()}
}
