package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Entry is one file of a commit.
type Entry struct {
	Path string
	Blob string // its content's name, in hexadecimal
	Link bool   // it is a symbolic link
}

// Tree lists a commit's files.
func (r Repo) Tree(ctx context.Context, commit ID) ([]Entry, error) {
	out, err := r.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", string(commit))
	var entries []Entry
	for line := range strings.SplitSeq(out, "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[1] == "blob" {
			entries = append(entries, Entry{Path: path, Blob: fields[2], Link: fields[0] == "120000"})
		}
	}
	return entries, err
}

// Without returns a tree, fit for Export, of commit's files and submodules less
// those to drop. It uses the file scratch meanwhile.
func (r Repo) Without(ctx context.Context, commit ID, scratch string, drop func(path string) bool) (ID, error) {
	listing, err := r.Run(ctx, "ls-tree", "-r", "-z", "--full-tree", "--name-only", "--end-of-options", string(commit))
	var dropped []byte
	for path := range strings.SplitSeq(listing, "\x00") {
		if drop(path) {
			dropped = append(dropped, path+"\x00"...)
		}
	}
	if err != nil || dropped == nil {
		return commit, err
	}
	defer func() { _ = os.Remove(scratch) }()
	_ = os.Remove(scratch + ".lock") // a crash may have left one
	r = r.with("GIT_INDEX_FILE=" + scratch)
	if _, err := r.Run(ctx, "read-tree", "--end-of-options", string(commit)); err != nil {
		return "", err
	}
	if _, err := r.pipe(ctx, dropped, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	tree, err := r.Run(ctx, "write-tree", "--missing-ok")
	return ID(tree), err
}

// Export makes the folder dir hold commit's files, and writes only those that
// differ. Of other files it leaves the ignored ones and those named in keep.
//
// The clone learns nothing of dir: what dir holds is recorded in the file
// index, which only one caller may use at a time. Nor is any setting read from
// dir, so a build may have written there.
func (r Repo) Export(ctx context.Context, commit ID, dir, index string, keep ...string) error {
	common, err := r.CommonDir(ctx)
	if err != nil {
		return err
	}
	if err := os.Remove(index + ".lock"); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a crash
		return err
	}
	r = r.with("GIT_DIR="+common, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index)
	r.Dir = dir
	// These would leave files out, or put state for dir into the clone.
	plain := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"}
	_, err = r.Run(ctx, slices.Concat(plain, []string{"read-tree", "--reset", "-u", "--no-recurse-submodules", "--end-of-options", string(commit)})...)
	if err != nil {
		return err
	}
	clean := slices.Concat(plain, []string{"clean", "--force", "-d", "--quiet"})
	for _, name := range keep {
		clean = append(clean, "--exclude="+name)
	}
	_, err = r.Run(ctx, clean...)
	return err
}
