package unsorry

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/inode"
)

// stamp is a short digest that tells one state of a thing from another. A set's stamp is the sum of its members'.
type stamp uint64

var stampSeed = maphash.MakeSeed()

// stampOf returns a value's stamp, which is valid only within this process.
func stampOf[T comparable](value T) stamp { return stamp(maphash.Comparable(stampSeed, value)) }

// stampFolder returns a stamp of every file in a folder, which may be missing. settled says that all were
// written too long ago for a change to go unnoticed. It runs often, so it reads no file and allocates little.
func stampFolder(root, dir string) (_ stamp, settled bool, _ error) {
	var sum atomic.Uint64
	var recent atomic.Bool
	since := time.Now().Add(-inode.ClockGrain).UnixNano()
	err := eachBatch(root, dir, runtime.GOMAXPROCS(0), func(folder *os.File, names []string) {
		var state []byte
		for _, name := range names {
			var stat unix.Stat_t
			_ = unix.Fstatat(int(folder.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) // reading it says what is wrong
			state = append(state[:0], name...)
			// A write, a rename or a new mode moves Ctim.
			for _, field := range [...]int64{int64(stat.Ino), stat.Size, stat.Ctim.Nano(), stat.Mtim.Nano()} {
				state = binary.BigEndian.AppendUint64(state, uint64(field))
			}
			digest := crdt.Sum(state)
			sum.Add(binary.BigEndian.Uint64(digest[:]))
			if stat.Mtim.Nano() > since {
				recent.Store(true)
			}
		}
	})
	return stamp(sum.Load()), !recent.Load(), err
}

// eachBatch visits a folder's entries in no order, with atOnce batches at a time. A missing folder has none.
func eachBatch(root, dir string, atOnce int, visit func(folder *os.File, names []string)) error {
	folder, err := os.Open(filepath.Join(root, dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	var visits errgroup.Group
	visits.SetLimit(atOnce)
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024)
		visits.Go(func() error {
			visit(folder, names)
			return nil
		})
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, visits.Wait())
}
