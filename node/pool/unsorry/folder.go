package unsorry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// maxFileBytes bounds a record or a goal's file. Real ones are a few kilobytes.
const maxFileBytes = 1 << 20

// parsed is a file's content, or why it has none.
type parsed[T any] struct {
	value T
	err   error       // leaves out the file's name
	info  fs.FileInfo // of what was read
}

// folder holds one folder's files of one kind, parsed. It reads again only those that change.
type folder[T any] struct {
	root, dir, ext string
	parse          func(stem, text string) (T, error)
	files          map[string]parsed[T] // by stem
}

func (f *folder[T]) path(stem string) string { return f.dir + "/" + stem + f.ext }

// readAll brings f.files up to date with the folder, which may be missing.
func (f *folder[T]) readAll(ctx context.Context) error {
	entries, err := os.ReadDir(filepath.Join(f.root, f.dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var stems []string
	for _, entry := range entries {
		// Editors and macOS leave hidden files beside the real ones.
		if stem, ok := strings.CutSuffix(entry.Name(), f.ext); ok && !strings.HasPrefix(stem, ".") {
			stems = append(stems, stem)
		}
	}
	return f.read(ctx, stems)
}

// read makes f.files hold just the given files, as they are now.
func (f *folder[T]) read(ctx context.Context, stems []string) error {
	results := make([]parsed[T], len(stems))
	var group errgroup.Group
	readers := runtime.GOMAXPROCS(0)
	for first := range readers {
		group.Go(func() error {
			for i := first; i < len(stems) && ctx.Err() == nil; i += readers {
				results[i] = f.readOne(stems[i])
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	f.files = make(map[string]parsed[T], len(stems))
	for i, stem := range stems {
		f.files[stem] = results[i]
	}
	return nil
}

func (f *folder[T]) readOne(stem string) (file parsed[T]) {
	path := f.path(stem)
	if file.info, file.err = statFile(f.root, path); file.err != nil {
		return file
	}
	if known := f.files[stem]; known.info != nil && unchanged(known.info, file.info) {
		return known
	}
	content, err := os.ReadFile(filepath.Join(f.root, path))
	if err != nil {
		return parsed[T]{err: err}
	}
	file.value, file.err = f.parse(stem, plain(content))
	return file
}

func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// statFile refuses a link, which in a fetched commit could lead to any file of the user's.
func statFile(root, path string) (fs.FileInfo, error) {
	info, err := os.Lstat(filepath.Join(root, path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", info.Size(), maxFileBytes)
	}
	return info, nil
}

func readFile(root, path string) ([]byte, error) {
	if _, err := statFile(root, path); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(root, path))
}

// printable escapes what in a file's name could drive a terminal.
func printable(path string) string { return strings.Trim(fmt.Sprintf("%q", path), `"`) }
