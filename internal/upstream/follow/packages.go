package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

const (
	packagesDir = ".lake/packages"
	lakeDir     = ".lake"
	gitDir      = ".git"
)

// packageState is what one of the checkout's packages was made from.
type packageState struct {
	Rev       string `json:"rev"`
	SubDir    string `json:"sub_dir,omitempty"`
	Toolchain string `json:"toolchain"`
	Borrowed  bool   `json:"borrowed"` // its built files are links to the user's
	Cached    bool   `json:"cached"`   // Mathlib's cache has been fetched, or found needless
}

var (
	packageName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.'-]*$`)
	revision    = regexp.MustCompile(`^[0-9a-f]{40,64}$`)
)

// providePackages fetches the required packages, since Lake has no network in the sandbox. It is cheap if none has changed.
func (c *Checkout) providePackages(ctx context.Context) error {
	m, err := c.readManifest()
	if err != nil || len(m.Packages) == 0 {
		return err
	}
	// A build may have planted links in its folder. Through a root, none leads out.
	build, err := c.openBuildFolder()
	if err != nil {
		return err
	}
	defer func() { _ = build.Close() }()
	packages, _ := filepath.Rel(lakeDir, m.PackagesDir) // then it is empty, and refused below
	pin, err := toolchain.PinOf(c.ProjectDir())
	if err != nil {
		return err
	}
	userPin, _ := toolchain.PinOf(c.userProject())

	for _, p := range m.Packages {
		if p.Type != "git" {
			continue
		}
		if err := sandbox.GitAvailable(); err != nil {
			return fault.Usagef("Lake needs git to build the package %.60q, and %w: install git with your system's package manager", p.Name, err)
		}
		p.Name = strings.Trim(p.Name, "«»")
		if !packageName.MatchString(p.Name) || !revision.MatchString(p.Rev) || !filepath.IsLocal(packages) || !filepath.IsLocal(cmp.Or(p.SubDir, ".")) {
			return fmt.Errorf("upstream's %s has a bad name, revision or folder for the package %.60q", lake.ManifestName, p.Name)
		}
		users := c.usersPackage(ctx, p)
		have := c.state.Packages[p.Name]
		want := packageState{
			Rev: p.Rev, SubDir: p.SubDir, Toolchain: pin.Name, Borrowed: users != "" && pin.Name == userPin.Name && c.mayBorrow(p), Cached: have.Cached,
		}
		target := filepath.Join(packages, p.Name)
		if _, err := build.Lstat(target); err == nil && have == want {
			continue
		}
		if err := c.stage(ctx, p, cmp.Or(users, p.URL), want.Borrowed); err != nil {
			return fmt.Errorf("get the package %s: %w", p.Name, err)
		}
		if err := moveInto(build, target, c.path(stagingDir)); err != nil {
			return err
		}
		want.Cached = false
		c.state.Packages[p.Name] = want
		if err := c.save(); err != nil {
			return err
		}
	}
	return nil
}

// moveInto replaces root's target with a folder from outside it.
func moveInto(root *os.Root, target, folder string) error {
	if err := errors.Join(root.RemoveAll(target), root.MkdirAll(filepath.Dir(target), 0o750)); err != nil {
		return err
	}
	parent, err := root.OpenFile(filepath.Dir(target), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	return os.NewSyscallError("renameat", unix.Renameat(unix.AT_FDCWD, folder, int(parent.Fd()), filepath.Base(target)))
}

// readManifest reads upstream's Lake manifest. If upstream commits none, it copies the user's.
func (c *Checkout) readManifest() (lake.Manifest, error) {
	root, err := os.OpenRoot(c.Dir())
	if err != nil {
		return lake.Manifest{}, err
	}
	defer func() { _ = root.Close() }()
	path := filepath.Join(c.options.Project, lake.ManifestName)
	content, err := root.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if c.options.Joined {
			return lake.Manifest{}, nil
		}
		content, err = os.ReadFile(filepath.Join(c.userProject(), lake.ManifestName))
		if err != nil {
			return lake.Manifest{}, nil // a project without packages needs none
		}
		err = root.WriteFile(path, content, 0o600)
	}
	var m lake.Manifest
	if err == nil {
		m, err = lake.ParseManifest(content)
	}
	if err != nil {
		return lake.Manifest{}, fmt.Errorf("read upstream's %s: %w", lake.ManifestName, err)
	}
	return m, nil
}

// stage makes a fresh copy of a package in the staging folder. Git never runs
// in one that is in place, where a build could have changed its configuration.
func (c *Checkout) stage(ctx context.Context, p lake.Package, source string, borrow bool) error {
	if source == p.URL {
		if err := git.CheckURL(p.URL, git.IsLocal(c.options.Upstream.URL)); err != nil {
			return err
		}
		c.options.Tell(fmt.Sprintf("downloading the package %s from %s", p.Name, git.Redact(p.URL)))
	} else {
		ctx = downloads.CountedIn(ctx, nil) // the user's copy is no download
	}
	staged := git.Repo{Dir: c.path(stagingDir)}
	if err := errors.Join(os.RemoveAll(staged.Dir), os.Mkdir(staged.Dir, 0o750)); err != nil {
		return err
	}
	for _, step := range [][]string{
		{"init", "--quiet"},
		{"remote", "add", "--", "origin", p.URL},
		// Lake finds a package's prebuilt release by the tag on its commit.
		{"fetch", "--quiet", "--depth=1", "--no-recurse-submodules", "--no-auto-maintenance", "--end-of-options", source, p.Rev + ":refs/heads/required"},
		{"checkout", "--quiet", "--detach", p.Rev},
	} {
		if _, err := staged.Run(ctx, step...); err != nil {
			return err
		}
	}
	if !borrow {
		return nil
	}
	return linkFiles(filepath.Join(source, p.SubDir, lakeDir), staged.Dir, filepath.Join(p.SubDir, lakeDir))
}
