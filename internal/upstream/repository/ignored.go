package repository

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/inode"
)

// Ignored is the files and folders of a working tree that git ignores. A folder ends in a slash.
type Ignored map[string]bool

// ListIgnored returns what git ignores at root. Outside a repository that is nothing.
func ListIgnored(ctx context.Context, root string) (Ignored, error) {
	ignored := Ignored{}
	if stampOfClone(root) == (inode.Stamp{}) {
		return ignored, nil
	}
	// This mode names a folder only if a pattern matches it, and does not enter it.
	listing, err := cloneAt(root).Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all", "--ignore-submodules")
	for line := range strings.SplitSeq(listing, "\x00") {
		if name, found := strings.CutPrefix(line, "!! "); found {
			ignored[name] = true
		}
	}
	return ignored, err
}

// Sources returns, sorted, the entries that could be or contain a project's Lean files.
func (i Ignored) Sources() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(i)), func(name string) bool {
		return strings.HasPrefix(path.Base(name), ".") || !strings.HasSuffix(name, "/") && path.Ext(name) != ".lean" && path.Ext(name) != ""
	})
}

// Has reports whether a file is ignored. Its path is slash-separated, from the repository's root.
func (i Ignored) Has(file string) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if i[file] || i[file+"/"] {
			return true
		}
	}
	return false
}
