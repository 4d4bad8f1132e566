package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/internal/inode"
)

// stampFile names the file that shows whether the ledger is a copy. It contains its own inode and birth time, which no copy
// shares. Each run makes it anew, so an old one that is copied over it in place shows too.
const stampFile = "stamp"

// isCopy reports whether dir was copied since it was stamped. Older versions left no stamp.
func isCopy(dir string) (bool, error) {
	path := filepath.Join(dir, stampFile)
	stamped, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return fileIdentity(path) != string(stamped), nil
}

func fileIdentity(path string) string { return fmt.Sprintf("%+v\n", inode.StampOf(path)) }

func stamp(dir string) error {
	file, err := renameio.NewPendingFile(filepath.Join(dir, stampFile), renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.WriteString(fileIdentity(file.Name())); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
