package lake

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// addLinked adds the files behind a link to a folder as imports, so that edits to them are seen.
// Their holes are no goals, since a proof could not be written there, so it reports the link as unread.
func (t *tree) addLinked(root, link string, importOnly bool, last *tree) {
	holes := false
	for _, name := range linkedSources(root, link) {
		s := &source{path: filepath.ToSlash(relative(root, name)), importOnly: true, linked: true}
		if t.add(name, s, last) == nil && t.sources[s.path] != nil {
			holes = holes || t.sources[s.path].spellsHole || t.sources[s.path].flaw != ""
		}
	}
	if !holes || importOnly {
		return
	}
	if folder, err := filepath.EvalSymlinks(link); err == nil && !isWalked(root, folder) {
		t.unread[filepath.ToSlash(relative(root, link))] = "it is a link to " + folder +
			", and holes behind a linked folder are not read: move the folder here, or run qedmesh in the project that owns it"
	}
}

// isWalked reports whether a file or folder is read under its real path.
func isWalked(root, folder string) bool {
	if !within(root, folder) {
		return false
	}
	for ; folder != root; folder = filepath.Dir(folder) {
		if isForeign(filepath.Base(folder)) || hasLakefile(folder) {
			return false
		}
	}
	return true
}

// owns reports whether a module is the repository's, so that a binding covers its definitions.
// One behind a linked folder counts by name, as it does on every other node.
func (t *tree) owns(module string) bool {
	return slices.ContainsFunc(t.bySuffix[sourcePath(module)], func(s *source) bool { return !s.linked })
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
