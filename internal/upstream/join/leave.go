package join

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// Remove deletes the project's folder, and each toolchain that was installed for
// it and that no other joined project uses. It returns the folders that it deleted.
// The project's node must not be running.
func (p *Project) Remove() (removed []string, err error) {
	others := slices.DeleteFunc(All(), func(other *Project) bool { return sameFolder(other.Dir, p.Dir) })
	for _, root := range p.Toolchains {
		if i := slices.IndexFunc(others, func(other *Project) bool { return other.uses(root) }); i >= 0 {
			others[i].Toolchains = append(others[i].Toolchains, root) // it goes when that one does
			err = errors.Join(err, others[i].save())
		} else if _, statErr := os.Stat(root); statErr == nil && filepath.Base(filepath.Dir(root)) == "toolchains" {
			removed, err = append(removed, root), errors.Join(err, removeAll(root))
		}
	}
	// The record goes last, so that a removal that fails can be tried again.
	entries, _ := os.ReadDir(p.Dir)
	for _, entry := range entries {
		if entry.Name() != recordFile {
			err = errors.Join(err, removeAll(filepath.Join(p.Dir, entry.Name())))
		}
	}
	if err != nil {
		return removed, err
	}
	return append(removed, p.Dir), os.RemoveAll(p.Dir)
}

// uses reports whether the project's clone, or its checkout of upstream, uses the toolchain at root.
func (p *Project) uses(root string) bool {
	return slices.ContainsFunc([]string{p.LakeDir(), filepath.Join(follow.TreeIn(p.Dir), p.Root)}, func(dir string) bool {
		lean, err := toolchain.Find(dir)
		return err == nil && lean.Root == root
	})
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// removeAll is os.RemoveAll, but also removes the read-only folders that a build may have left.
func removeAll(path string) error {
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(path)
}
