package follow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// Unpack checks out an untrusted commit into dir, and records what it wrote in the file index. It leaves out
// what could lead a build or a reader elsewhere: every .lake folder, and every link but those to the commit's own files.
func Unpack(ctx context.Context, clone git.Repo, commit git.ID, dir, index string) error {
	if err := lake.MarkFetched(dir); err != nil {
		return err
	}
	tree, err := clone.Without(ctx, commit, index+".scratch", reserved)
	if err != nil {
		return err
	}
	entries, err := clone.Tree(ctx, tree)
	if err != nil {
		return err
	}
	err = clone.Export(ctx, tree, dir, index, gitDir, lakeDir, lake.ManifestName)
	return errors.Join(err, cutLinksOut(dir, entries))
}

// reserved reports whether a path goes through one of Lake's or git's folders.
func reserved(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return strings.EqualFold(name, lakeDir) || strings.EqualFold(name, gitDir)
	})
}

func cutLinksOut(dir string, entries []git.Entry) error {
	tree, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = tree.Close() }()
	for _, entry := range entries {
		if !entry.Link {
			continue
		}
		target, _ := tree.Readlink(entry.Path) // git may have made a plain file of it
		// Through a .lake, a link leads wherever a build later decides.
		if _, err := tree.Stat(entry.Path); err != nil || reserved(target) {
			if err := tree.Remove(entry.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
