// Package inode tells a file from a copy of it, and from a later one at its path.
package inode

// Stamp identifies one file or folder. A move or a chown keeps it, and a new one at the same path has another.
type Stamp struct {
	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"` // in Unix nanoseconds; zero if the file system does not say
}
