package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// opening is what a policy's Sources come to. Rules can only allow, so a folder
// that holds something private is opened entry by entry.
type opening struct {
	private []string
	seen    map[string]bool // by folder: whether all of it may be read

	read []string
	list []string // the folders that are opened entry by entry
}

// openSources takes a resolved policy.
func (p Policy) openSources() opening {
	o := opening{private: p.Private, seen: map[string]bool{}}
	for _, folder := range p.Sources {
		if o.isPublic(folder) {
			o.read = append(o.read, folder)
		}
	}
	return o
}

// isPublic reports whether all of folder may be read. If not, it opens what may.
func (o *opening) isPublic(folder string) bool {
	if public, seen := o.seen[folder]; seen {
		return public
	}
	if slices.Contains(o.private, folder) {
		return false
	}
	if strings.HasSuffix(folder, "/.lake/build") && !slices.ContainsFunc(o.private, func(path string) bool { return strings.HasPrefix(path, folder) }) {
		return true // with Mathlib, too large to look through
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return false
	}
	var public []string
	whole := true
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.Type() == fs.ModeSymlink: // a rule for it would open its target
		case isHidden(entry.Name()), entry.IsDir() && !o.isPublic(path):
			whole = false
		default:
			public = append(public, path)
		}
	}
	if !whole {
		o.read, o.list = append(o.read, public...), append(o.list, folder)
	}
	o.seen[folder] = whole
	return whole
}

// isHidden must agree with hiddenNames, which says the same for macOS.
func isHidden(name string) bool {
	return name != ".lake" && (strings.HasPrefix(name, ".") || name == "node_modules")
}
