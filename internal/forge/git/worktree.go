package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// The questions here read git's own files where they can. git answers nothing
// about another user's repository, and root may well be working in one.

// gitDir returns the folder with this working tree's HEAD. Dir must be the tree's root.
func (r Repo) gitDir() string {
	dir := filepath.Join(r.Dir, ".git")
	link, _ := os.ReadFile(dir) // it is a file only in a linked working tree or a submodule
	target, linked := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	switch {
	case !linked:
		return dir
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(r.Dir, target)
}

// Position names the branch that is checked out, or the commit if none is. It is
// empty outside a repository.
func (r Repo) Position() string {
	head, _ := os.ReadFile(filepath.Join(r.gitDir(), "HEAD"))
	return strings.TrimPrefix(strings.TrimSpace(string(head)), "ref: "+heads)
}

// Stopped names the git command that has stopped midway, such as "rebase", or is empty.
func (r Repo) Stopped() string {
	dir := r.gitDir()
	for _, sign := range []struct{ file, command string }{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer/todo", "cherry-pick"},
	} {
		if _, err := os.Lstat(filepath.Join(dir, sign.file)); err == nil {
			return sign.command
		}
	}
	return ""
}

// Conflicted names a file that git holds as unmerged, as after a `git stash pop` that
// failed. It is empty if there is none, or if git will not say.
func (r Repo) Conflicted(ctx context.Context) string {
	entries, _ := r.Run(ctx, "ls-files", "--unmerged", "-z")
	first, _, _ := strings.Cut(entries, "\x00")
	_, path, _ := strings.Cut(first, "\t")
	return path
}
