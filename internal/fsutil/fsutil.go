// Package fsutil has the small file operations that package os lacks.
package fsutil

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// ReadAtMost returns the first bytes of a file, up to limit.
func ReadAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// WriteFiles writes texts under dir, each at its relative path, and makes the folders that they need.
func WriteFiles(dir string, texts map[string]string) (err error) {
	for name, text := range texts {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600))
	}
	return err
}

// SyncDir makes the creations and renames in a folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
