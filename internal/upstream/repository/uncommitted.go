package repository

import (
	"context"
	"strings"

	"github.com/qedmesh/qedmesh/internal/inode"
)

// ListUncommitted returns the files at root that differ from the last commit, or are not in it, by their
// slash-separated paths. Outside a repository that is none.
func ListUncommitted(ctx context.Context, root string) (map[string]bool, error) {
	changed := map[string]bool{}
	if stampOfClone(root) == (inode.Stamp{}) {
		return changed, nil
	}
	listing, err := cloneAt(root).Run(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
	for line := range strings.SplitSeq(listing, "\x00") {
		kind, _, _ := strings.Cut(line, " ")
		if before, known := fieldsBeforePath[kind]; known {
			fields := strings.SplitN(line, " ", before+1)
			changed[fields[len(fields)-1]] = true
		}
	}
	return changed, err
}

// CommittedText returns a file at root as the last commit has it, with LF line ends. It is empty if git cannot show one.
func CommittedText(ctx context.Context, root, path string) string {
	text, err := cloneAt(root).Run(ctx, "cat-file", "blob", "HEAD:./"+path)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\r")
}

// fieldsBeforePath gives the form of git's lines for a changed, an unmerged and an untracked file.
var fieldsBeforePath = map[string]int{"1": 8, "u": 10, "?": 1}
