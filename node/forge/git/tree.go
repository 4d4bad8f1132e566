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
	plain := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"}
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
