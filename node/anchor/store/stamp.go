package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// stampFile holds its own identity on the file system, which no copy of it shares.
// Each run makes it anew, so an old one that is copied over it in place shows too.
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
	actual, err := fileIdentity(path)
	return actual != string(stamped), err
}

func stamp(dir string) error {
	file, err := renameio.NewPendingFile(filepath.Join(dir, stampFile), renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	identity, err := fileIdentity(file.Name())
	if err != nil {
		return err
	}
	if _, err := file.WriteString(identity); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
