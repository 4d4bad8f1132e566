package repository

import "golang.org/x/sys/unix"

// stampOf returns the zero Stamp if there is nothing at path.
func stampOf(path string) Stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Stamp{}
	}
	return Stamp{info.Ino, info.Btim.Nano()}
}
