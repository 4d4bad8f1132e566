package follow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// Shared returns the folders outside the checkout that its builds must be able to read: what the
// user has built of the packages that upstream requires. Upstream's code sees no other package of theirs.
func (c *Checkout) Shared() []string {
	if c.shared != nil {
		return slices.Clone(c.shared)
	}
	folders := []string{}
	for _, name := range slices.Sorted(maps.Keys(c.state.Packages)) {
		if state := c.state.Packages[name]; c.shares && state.Borrowed {
			folders = append(folders, c.usersBuild(name, state.SubDir))
		}
	}
	return folders
}

// mayBorrow reports whether the user has built a package in a folder that builds may read.
func (c *Checkout) mayBorrow(p lake.Package) bool {
	built := c.usersBuild(p.Name, p.SubDir)
	return fsutil.Exists(filepath.Join(built, "build")) && (c.shared == nil || slices.Contains(c.shared, built))
}

func (c *Checkout) usersBuild(name, subDir string) string {
	return filepath.Join(c.userProject(), packagesDir, name, subDir, lakeDir)
}

// mayShare reports whether the clone's packages folder was made by the user.
// One that came with a commit could be a link to any of their files.
func (c *Checkout) mayShare(ctx context.Context) bool {
	if c.options.Joined {
		return false
	}
	build := filepath.Join(c.options.Project, lakeDir)
	committed, err := c.options.Upstream.Clone.Run(ctx, "ls-files", "--", build)
	return err == nil && committed == ""
}

// usersPackage returns the user's copy of a package if it is at the required
// revision, and else "". Git does not run in one that a sandboxed build could write.
func (c *Checkout) usersPackage(ctx context.Context, p lake.Package) string {
	dir := filepath.Join(c.userProject(), packagesDir, p.Name)
	resolved, err := filepath.EvalSymlinks(dir)
	if !c.shares || err != nil || lake.Fetched(resolved) || revisionOf(ctx, dir) != p.Rev {
		return ""
	}
	return dir
}

func (c *Checkout) userProject() string {
	return filepath.Join(c.options.Upstream.Clone.Dir, c.options.Project)
}

// revisionOf returns the commit that a package of the user's is at, if it has no local changes.
func revisionOf(ctx context.Context, dir string) string {
	if !fsutil.Exists(filepath.Join(dir, gitDir)) {
		return ""
	}
	repo := git.Repo{Dir: dir}
	if _, err := repo.Run(ctx, "diff", "--quiet", "HEAD"); err != nil {
		return ""
	}
	head, _ := repo.Resolve(ctx, "HEAD")
	return string(head)
}

// linkFiles gives dir's subfolder a link to each file under from. The folders
// are real, so a build can add what the user has not built and changes nothing of theirs.
func linkFiles(from, dir, subfolder string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	err = fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == "config" || path == "packages":
			return fs.SkipDir
		case strings.HasPrefix(path, "lakefile."): // a compiled configuration, which Lake opens for writing
			return nil
		case entry.IsDir():
			return root.MkdirAll(filepath.Join(subfolder, path), 0o750)
		}
		return root.Symlink(filepath.Join(from, path), filepath.Join(subfolder, path))
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the user is building it, and Lake will make what is missing
	}
	return err
}
