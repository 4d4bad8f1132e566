package lake

import (
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// fetchedMark is where no commit and no sandboxed build can remove it.
const fetchedMark = ".git/qedmesh-fetched"

// MarkFetched records that a repository holds files that the user has not
// vouched for. No project in it is then trusted, whichever command opens it.
func MarkFetched(repo string) error {
	mark := filepath.Join(repo, fetchedMark)
	if err := os.MkdirAll(filepath.Dir(mark), 0o750); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o600)
}

// Fetched reports whether dir, a path without links, is under a marked repository.
func Fetched(dir string) bool {
	marked := func(dir string) bool { return fsutil.Exists(filepath.Join(dir, fetchedMark)) }
	_, found := nearestAbove(dir, marked, marked)
	return found
}
