package lake

import (
	"io/fs"
	"os"
	"path/filepath"
)

// maxLinkedEntries bounds the walk behind one link, which may lead to a whole disk.
const maxLinkedEntries = 20_000

func isLinkedFolder(path string, entry fs.DirEntry) bool {
	if entry.Type() != fs.ModeSymlink {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// linkedSources lists the Lean files behind a link to a folder, by their paths through
// the link. It follows no further link, and none that leads back above the project.
func linkedSources(root, link string) (paths []string) {
	folder, err := filepath.EvalSymlinks(link)
	if err != nil || within(folder, root) {
		return nil
	}
	entries := 0
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxLinkedEntries:
			return filepath.SkipAll
		case err != nil: // what cannot be read is no part of a build
		case entry.IsDir() && (path != folder && isForeign(entry.Name()) || hasLakefile(path)):
			return filepath.SkipDir
		case !entry.IsDir() && !isForeign(entry.Name()) && filepath.Ext(path) == ".lean":
			paths = append(paths, filepath.Join(link, relative(folder, path)))
		}
		return nil
	})
	return paths
}
