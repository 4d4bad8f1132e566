package unsorry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// maxFileBytes bounds a record or a goal's file. Real ones are a few kilobytes.
const maxFileBytes = 1 << 20

// parsed is a file's content, or why it has none.
type parsed[T any] struct {
	stem  string
	value T
	err   error // leaves out the file's name
}

// folder reads one folder's files of one kind.
type folder[T any] struct {
	dir, ext string
	parse    func(stem, text string) (T, error)
}

func (f folder[T]) path(stem string) string { return f.dir + "/" + stem + f.ext }

// readAll visits every file of the kind, in no order. The folder may be missing.
func (f folder[T]) readAll(ctx context.Context, root string, visit func(parsed[T])) error {
	var stems []string
	err := eachBatch(root, f.dir, 1, func(_ *os.File, names []string) {
		for _, name := range names {
			// Editors and macOS leave hidden files beside the real ones.
			if stem, ok := strings.CutSuffix(name, f.ext); ok && !strings.HasPrefix(stem, ".") {
				stems = append(stems, stem)
			}
		}
	})
	if err != nil {
		return err
	}
	return f.read(ctx, root, stems, visit)
}

// read visits the given files in order. It reads them in batches on every core, so a large folder is never all in memory.
func (f folder[T]) read(ctx context.Context, root string, stems []string, visit func(parsed[T])) error {
	const batchSize = 1024
	readers := runtime.GOMAXPROCS(0)
	for batch := range slices.Chunk(stems, batchSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		files := make([]parsed[T], len(batch))
		var reading sync.WaitGroup
		for first := range readers {
			reading.Go(func() {
				for i := first; i < len(batch); i += readers {
					files[i] = f.readOne(root, batch[i])
				}
			})
		}
		reading.Wait()
		for _, file := range files {
			visit(file)
		}
	}
	return nil
}

func (f folder[T]) readOne(root, stem string) parsed[T] {
	content, err := readFile(root, f.path(stem))
	file := parsed[T]{stem: stem, err: err}
	if err == nil {
		file.value, file.err = f.parse(stem, unixText(content))
	}
	return file
}

var errNotPlain = errors.New("it is not a plain file")

// readFile reads a plain file of the repository. It refuses a link, which in a fetched commit could lead to any
// of the user's files. It makes half the system calls of os.ReadFile, and those are most of a scan's time.
func readFile(root, path string) ([]byte, error) {
	file, err := os.OpenFile(filepath.Join(root, path), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fs.ErrNotExist
	case errors.Is(err, syscall.ELOOP):
		return nil, errNotPlain
	case err != nil:
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errNotPlain
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", info.Size(), maxFileBytes)
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(file, content)
	return content, err
}

// printable escapes the characters in a file's name that could control a terminal.
func printable(path string) string { return strings.Trim(fmt.Sprintf("%q", path), `"`) }
