package manifest

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/internal/fault"
)

//go:embed template.toml
var template []byte

// Create writes a manifest that explains every setting and changes none, and
// returns its path. It never replaces a file or follows a link.
func Create(root string) (string, error) {
	path := filepath.Join(root, Name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", fault.Refusedf("%s exists, and was left as it is; for a new one, move it away first", path)
	} else if err != nil {
		return "", err
	}
	_, err = file.Write(template)
	err = errors.Join(err, file.Close())
	if err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
