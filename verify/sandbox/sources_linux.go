package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sourceRules lists the paths that make up the readable part of the Sources. Rules can only allow, so a folder with
// something private in it is listed entry by entry.
type sourceRules struct {
	private []string
	seen    map[string]bool // by folder: whether all of it may be read

	read []string
	list []string // the folders that are opened entry by entry
}

// openSources works out the rules that allow reading the Sources. The permissions must be resolved.
func (p Permissions) openSources() sourceRules {
	o := sourceRules{private: p.Private, seen: map[string]bool{}}
	for _, folder := range p.Sources {
		if o.visit(folder) {
			o.read = append(o.read, folder)
		}
	}
	return o
}

// visit reports whether all of folder may be read. If not, it adds rules for the entries that may.
func (o *sourceRules) visit(folder string) bool {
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
		case isHidden(entry.Name()), entry.IsDir() && !o.visit(path):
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

// isHidden reports whether a name is kept from a program in its Sources. It must agree with hiddenNames, which is for macOS.
func isHidden(name string) bool {
	return name != ".lake" && (strings.HasPrefix(name, ".") || name == "node_modules")
}
