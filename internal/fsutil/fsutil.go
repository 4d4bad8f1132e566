// Package fsutil has the small file operations that package os lacks.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
)

// Exists reports whether path can be seen to exist.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Missing reports whether path can be seen not to exist. A path that cannot be examined neither Exists nor is Missing.
func Missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
