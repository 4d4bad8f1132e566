package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project/prooftext"
)

// abandonedAfter is the age at which a scratch copy is taken for that of a killed process.
const abandonedAfter = 24 * time.Hour

// scratch is a copy of the project to build edits in. It starts with all that the
// checkout has built.
type scratch struct {
	workspace *Workspace
	top       string          // holds all of it
	dir       string          // the copy of the Lake root
	loose     map[string]bool // the files that turned out to belong to no library
}

func (p *Workspace) newScratch() (*scratch, error) {
	parent := filepath.Join(p.data, "scratch")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	removeAbandoned(parent)
	top, err := os.MkdirTemp(parent, "")
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return nil, err
	}
	s := &scratch{workspace: p, top: top, loose: map[string]bool{}}
	err = s.linkSurroundings()
	if err == nil {
		err = s.copyFolder(p.root.Lake, s.dir)
	}
	if err != nil {
		s.remove()
		return nil, fmt.Errorf("make a scratch copy of %s: %w", p.root.Lake, err)
	}
	return s, nil
}

func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent) // they can wait for the next time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

func (s *scratch) remove() { _ = os.RemoveAll(s.top) }

// linkSurroundings makes the paths that lead out of the Lake root, such as that
// of a package beside it, mean in the copy what they mean in the checkout.
func (s *scratch) linkSurroundings() error {
	root := s.workspace.root
	from := root.Repo
	for _, required := range ReadManifest(root.Lake).Packages {
		for required.Type == "path" && !filepath.IsAbs(required.Dir) && !within(from, filepath.Join(root.Lake, required.Dir)) {
			from = filepath.Dir(from)
		}
	}
	s.dir = filepath.Join(s.top, relative(from, root.Lake))
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	for original, copied := root.Lake, s.dir; original != from; {
		own := filepath.Base(original)
		original, copied = filepath.Dir(original), filepath.Dir(copied)
		entries, err := os.ReadDir(original)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); name != own && name != ".git" {
				if err := os.Symlink(filepath.Join(original, name), filepath.Join(copied, name)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *scratch) copyFolder(from, to string) error {
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.MkdirAll(to, 0o700)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := s.copyEntry(entry, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		// What has just gone, or is not ours to read, is no part of a build.
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// copyEntry copies a file or folder, or links it if a build never writes it in place.
// Lake does overwrite its traces, so those must be copies.
func (s *scratch) copyEntry(entry fs.DirEntry, from, to string) error {
	name, inLake := entry.Name(), filepath.Base(filepath.Dir(from)) == ".lake"
	isBuild := name == ".lake" || (inLake && name == "build")
	switch {
	case name == ".git" || from == s.workspace.data || (strings.HasSuffix(name, setupSuffix) && strings.Contains(from, "/.lake/")):
		return nil
	case isBuild && (entry.IsDir() || s.workspace.lake.trusted): // only a user's own link is followed
		return s.copyFolder(from, to)
	case entry.Type() == fs.ModeSymlink && !isForeign(name) && !inLake:
		return os.Symlink(s.linkTarget(from), to)
	case isForeign(name), inLake && name == "packages", isCompiledModule(name), entry.Type() == fs.ModeSymlink:
		return os.Symlink(from, to)
	case entry.IsDir():
		return s.copyFolder(from, to)
	case entry.Type().IsRegular():
		return copyFile(from, to)
	default:
		return nil
	}
}

// linkTarget returns where the copy of a link points. One between the project's sources stays inside the copy, where it sees the edits.
func (s *scratch) linkTarget(link string) string {
	root := s.workspace.root.Lake
	if target, err := filepath.EvalSymlinks(link); err == nil && isWalked(root, target) {
		return filepath.Join(s.dir, relative(root, target))
	}
	return link
}

// isCompiledModule reports whether a file is one of the largest products, which Lean replaces by renaming.
func isCompiledModule(name string) bool {
	return strings.HasSuffix(name, ".olean") || strings.HasSuffix(name, ".olean.private") || strings.HasSuffix(name, ".olean.server")
}

func copyFile(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, original)
	return errors.Join(err, copied.Close())
}

// delete removes a file of the copy, and follows no link out of it.
func (s *scratch) delete(path string) error {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	return errors.Join(root.RemoveAll(path), root.Close())
}

// write replaces a file of the copy, and follows no link out of it.
func (s *scratch) write(path string, content []byte) error {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := errors.Join(root.MkdirAll(filepath.Dir(path), 0o700), root.RemoveAll(path)); err != nil {
		return err
	}
	// With a byte order mark the file would not build, whatever the proofs in it.
	return root.WriteFile(path, []byte(strings.TrimPrefix(string(content), prooftext.ByteOrderMark)), 0o600)
}

const (
	// setupSuffix ends the file that Lake writes for Lean, and then leaves, for each
	// module that it builds. Every module that imports Mathlib leaves 5 MB.
	setupSuffix = ".setup.json"
	sweepEvery  = 30 * time.Second
)

// keepSweeping sweeps a scratch copy until ctx ends, so that a build of many files does not fill the disk.
func keepSweeping(ctx context.Context, dir string) {
	for ticks := time.Tick(sweepEvery); ; {
		select {
		case <-ticks:
			sweepSetups(dir)
		case <-ctx.Done():
			return
		}
	}
}

// sweepSetups removes the setups that Lean has finished with. Lake removes a
// module's C file before it writes the setup, and Lean writes that file last.
func sweepSetups(dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	_ = fs.WalkDir(root.FS(), ".lake/build/ir", func(path string, _ fs.DirEntry, err error) error {
		if stem, isSetup := strings.CutSuffix(path, setupSuffix); isSetup {
			if _, err := root.Lstat(stem + ".c"); err == nil {
				_ = root.Remove(path) // one that stays costs only space
			}
		}
		return err
	})
}
