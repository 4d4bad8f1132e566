package unsorry

import (
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// stamp is a short digest that tells one state of a thing from another, within
// this process. The stamp of a set is the sum of its members'.
type stamp uint64

var stampSeed = maphash.MakeSeed()

func stampOf[T comparable](value T) stamp { return stamp(maphash.Comparable(stampSeed, value)) }

// stampFolder covers the state of every file in a folder, which may be missing.
// It runs all the time, and so reads no file and makes little garbage.
func stampFolder(root, dir string) (sum stamp, _ error) {
	type state struct {
		dir, name string
		inode     uint64
		size      int64
		changed   unix.Timespec // which a write, a rename or a new mode moves
		modified  unix.Timespec
	}
	err := eachName(root, dir, func(folder *os.File, name string) {
		var stat unix.Stat_t
		_ = unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) // reading it says what is wrong
		sum += stampOf(state{dir, name, stat.Ino, stat.Size, stat.Ctim, stat.Mtim})
	})
	return sum, err
}

// eachName visits a folder's entries, in no order. A missing folder has none.
func eachName(root, dir string, visit func(folder *os.File, name string)) error {
	folder, err := os.Open(filepath.Join(root, dir))
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	defer func() { _ = folder.Close() }()
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024)
		for _, name := range names {
			visit(folder, name)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
