package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// Person is a commit's author and committer.
type Person struct{ Name, Email string }

// ErrConflict is wrapped by Commit's error when an edit does not fit the base.
var ErrConflict = errors.New("conflicts with the base commit")

// Commit makes a commit of edits on base, and moves no ref. Where base's copy
// of a file is not the edit's Before, the two changes are merged, so whatever
// else differs in the checkout that the edit came from stays out of the commit.
func (r Repo) Commit(ctx context.Context, base ID, edits []project.Edit, author Person, message string) (ID, error) {
	scratch, err := os.MkdirTemp("", "qedmesh-commit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	r = r.with("GIT_INDEX_FILE="+filepath.Join(scratch, "index"),
		"GIT_AUTHOR_NAME="+author.Name, "GIT_AUTHOR_EMAIL="+author.Email,
		"GIT_COMMITTER_NAME="+author.Name, "GIT_COMMITTER_EMAIL="+author.Email)
	if _, err := r.Run(ctx, "read-tree", "--no-sparse-checkout", "--end-of-options", string(base)); err != nil {
		return "", err
	}
	for _, edit := range edits {
		if err := r.stage(ctx, scratch, edit); err != nil {
			return "", fmt.Errorf("%s: %w", edit.Path, err)
		}
	}
	tree, err := r.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	id, err := r.pipe(ctx, []byte(message), "commit-tree", "--no-gpg-sign", "-p", string(base), tree)
	return ID(strings.TrimSpace(string(id))), err
}

// Fits reports whether head has changed any file that commit changes, since
// commit's parent. If the two no longer merge, its error wraps ErrConflict.
func (r Repo) Fits(ctx context.Context, commit, head ID) (touched bool, err error) {
	parent := commit + "^"
	paths, err := r.Changed(ctx, parent, commit)
	if err != nil {
		return false, err
	}
	shared, err := r.Changed(ctx, parent, head, paths...)
	if err != nil || len(shared) == 0 {
		return false, err
	}
	scratch, err := os.MkdirTemp("", "qedmesh-merge-")
	if err != nil {
		return true, err
	}
	defer os.RemoveAll(scratch)
	for _, path := range shared {
		var blobs []string
		for _, revision := range []ID{head, parent, commit} {
			blob, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", string(revision)+":"+path)
			if exitedWith(err, 1) {
				return true, ErrConflict // one side added or deleted it
			} else if err != nil {
				return true, err
			}
			blobs = append(blobs, blob)
		}
		if _, err := r.merge(ctx, scratch, blobs[0], blobs[1], blobs[2]); err != nil {
			return true, err
		}
	}
	return true, nil
}

func (r Repo) stage(ctx context.Context, scratch string, edit project.Edit) error {
	if !fs.ValidPath(edit.Path) {
		return errors.New("the path leaves the repository")
	}
	entry, err := r.Run(ctx, "ls-files", "--stage", "--", edit.Path)
	if err != nil {
		return err
	}
	mode, current := "100644", ""
	if fields := strings.Fields(entry); len(fields) > 1 {
		mode, current = fields[0], fields[1]
	}
	if (current == "") != (edit.Before == nil) || !strings.HasPrefix(mode, "100") {
		return ErrConflict
	}
	blob, err := r.store(ctx, edit.After, "--path="+edit.Path)
	if err != nil {
		return err
	}
	if current != "" {
		before, err := r.store(ctx, edit.Before, "--path="+edit.Path)
		if err != nil {
			return err
		}
		if before != current {
			blob, err = r.merge(ctx, scratch, current, before, blob)
			if err != nil {
				return err
			}
		}
	}
	_, err = r.Run(ctx, "update-index", "--add", "--cacheinfo", mode+","+blob+","+edit.Path)
	return err
}

// store writes a blob. With "--path", line ends are converted as git add would.
func (r Repo) store(ctx context.Context, content []byte, conversion string) (string, error) {
	id, err := r.pipe(ctx, content, "hash-object", "-w", "--stdin", conversion)
	return strings.TrimSpace(string(id)), err
}

// merge applies to the blob current what turned before into after.
func (r Repo) merge(ctx context.Context, scratch, current, before, after string) (string, error) {
	args := []string{"merge-file", "--stdout", "--"}
	for _, blob := range []string{current, before, after} {
		content, err := r.pipe(ctx, nil, "cat-file", "blob", blob)
		if err != nil {
			return "", err
		}
		file := filepath.Join(scratch, blob)
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return "", err
		}
		args = append(args, file)
	}
	merged, err := r.pipe(ctx, nil, args...)
	if failed, ok := errors.AsType[*Error](err); ok && failed.Status > 0 && failed.Status < 128 { // the number of conflicts
		return "", ErrConflict
	} else if err != nil {
		return "", err
	}
	return r.store(ctx, merged, "--no-filters")
}
