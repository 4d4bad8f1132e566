package worker

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// An index of the imported lemmas is computed once, by an Elaborator, in a folder that
// only that process can write. This package copies it to where every worker can map
// it and none can write. The file's name holds a digest of the imports and its checksum.

const (
	indexExt    = ".index"
	draftFormat = "draft-%d-" // with the id of the process that made it
	// maxIndexBytes bounds all of a project's indexes together.
	maxIndexBytes = 512 << 20
	// abandonedAfter is the age at which a draft is removed even if some process has its maker's id.
	abandonedAfter = 24 * time.Hour
)

// indexRequest is Lean's Qedmesh.Goals.IndexRequest.
type indexRequest struct {
	Path string `json:"path"`
	Save bool   `json:"save"` // compute the index and write it there, and do not read it
}

// indexSlot is where one worker finds its index.
type indexSlot struct {
	folder string // empty if indexes are not kept, or the worker has its own already
	key    string
	draft  string // a folder that it may write, if it is trusted to compute one
}

// newIndexSlot chooses a worker's index files, and adds their folders to its permissions. It must come before the imports
// are loaded, so that a rebuild meanwhile leaves a key that is never used again.
func (p *Pool) newIndexSlot(role Role, request importRequest, permissions *sandbox.Permissions) indexSlot {
	folder := p.config.Indexes
	if role == judge || folder == "" || os.MkdirAll(folder, 0o700) != nil {
		return indexSlot{}
	}
	imports := request.digest()
	slot := indexSlot{folder: folder, key: digest(p.command.Path, string(imports[:]), request.ImportArts.stamp())}
	permissions.Read = append(slices.Clip(permissions.Read), folder)
	if role == Elaborator {
		slot.draft, _ = os.MkdirTemp(folder, draftPrefix()) // without it, the index is only not shared
		permissions.Scratch = []string{slot.draft}
	}
	return slot
}

// LoadIndex gives the worker the shared index of its imports, which it first computes
// if there is none and it is an Elaborator. A worker that gets none makes one in its
// own memory when it needs it, so only a limit or a lost worker is an error.
func (w *Worker) LoadIndex(ctx context.Context, limits sandbox.Limits) error {
	slot := w.index
	if slot.folder == "" {
		return nil
	}
	defer w.pool.config.Waits.Begin("Lean is indexing the imported lemmas").End()
	path, err := w.provideIndex(ctx, limits)
	if path != "" {
		_, err = w.Call(ctx, opIndex, indexRequest{Path: path}, new(bool), limits)
	}
	if _, refused := errors.AsType[*LeanError](err); err != nil && !refused {
		return err
	}
	w.index.folder = ""
	return nil
}

// provideIndex returns the path of the index, or "" if there is none.
func (w *Worker) provideIndex(ctx context.Context, limits sandbox.Limits) (string, error) {
	slot := w.index
	turn, _ := w.pool.indexing.LoadOrStore(slot.key, make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if path := slot.find(); path != "" || slot.draft == "" {
		return path, nil
	}
	before, draft := w.usage.Memory, filepath.Join(slot.draft, slot.key)
	defer func() { _ = os.Remove(draft) }()
	if _, err := w.Call(ctx, opIndex, indexRequest{Path: draft, Save: true}, new(bool), limits); err != nil {
		return "", err
	}
	// What Lean has freed again stays with the process, for its next work.
	w.imported += max(w.usage.Memory, before) - before
	path, err := slot.publish(draft)
	if err != nil {
		return "", nil //nolint:nilerr // as on a full disk, which costs only time here
	}
	pruneIndexes(slot.folder, maxIndexBytes)
	return path, nil
}

func (s indexSlot) path(checksum uint32) string {
	return filepath.Join(s.folder, fmt.Sprintf("%s-%08x%s", s.key, checksum, indexExt))
}

// find returns an intact index, or "". It removes a damaged one, which would crash Lean.
func (s indexSlot) find() string {
	names, _ := fs.Glob(os.DirFS(s.folder), s.key+"-*"+indexExt) // the pattern is well formed
	for _, name := range names {
		path := filepath.Join(s.folder, name)
		if checksum, err := copyIndex(io.Discard, path); err == nil && s.path(checksum) == path && touch(path) {
			return path
		}
		_ = os.Remove(path)
	}
	return ""
}

// publish copies a draft into the shared folder, so that its writer cannot change what others read.
func (s indexSlot) publish(draft string) (string, error) {
	copied, err := os.CreateTemp(s.folder, draftPrefix())
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	checksum, err := copyIndex(copied, draft)
	if err := errors.Join(err, copied.Close()); err != nil {
		return "", err
	}
	return s.path(checksum), os.Rename(copied.Name(), s.path(checksum))
}

// copyIndex returns the checksum of what it copies. It follows no link, and reads only a plain file.
func copyIndex(to io.Writer, path string) (uint32, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxIndexBytes {
		return 0, fmt.Errorf("%s is not an index", path)
	}
	checksum := crc32.NewIEEE()
	_, err = io.CopyN(io.MultiWriter(to, checksum), file, info.Size())
	return checksum.Sum32(), err
}

// pruneIndexes keeps the most recently used indexes that fit in room, and removes old
// ones and abandoned drafts. A worker that has mapped one is not disturbed.
func pruneIndexes(folder string, room int64) {
	entries, _ := os.ReadDir(folder) // they can wait for the next time
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		keptFor := abandonedAfter
		if filepath.Ext(file.Name()) == indexExt {
			keptFor, room = unusedFor, room-file.Size()
			if room < 0 {
				keptFor = 0
			}
		}
		if time.Since(file.ModTime()) >= keptFor || isOrphan(file.Name()) {
			_ = os.RemoveAll(filepath.Join(folder, file.Name()))
		}
	}
}

func draftPrefix() string { return fmt.Sprintf(draftFormat, os.Getpid()) }

// isOrphan reports whether name is that of a draft whose process has ended.
func isOrphan(name string) bool {
	var pid int
	_, err := fmt.Sscanf(name, draftFormat, &pid)
	return err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
