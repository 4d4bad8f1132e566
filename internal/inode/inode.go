// Package inode tells a file from a copy of it, and from a later one at its path.
package inode

import (
	"time"

	"golang.org/x/sys/unix"
)

// Stamp identifies one file or folder. A move or a chown keeps it, and a new one at the same path has another.
type Stamp struct {
	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"` // in Unix nanoseconds; zero if the file system does not say
}

// ClockGrain is the coarsest that a file system keeps times. A file written more
// recently than that may change again without its time changing.
const ClockGrain = 2 * time.Second

// ChangedSince reports whether a file may have been written or moved since a time.
// It is false for a missing file, whose removal changes its folder.
func ChangedSince(path string, at time.Time) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Ctim.Nano() > at.Add(-ClockGrain).UnixNano()
}
