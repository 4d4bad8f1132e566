package follow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// What the checkout's folder holds. Sandboxed builds can write only under treeDir.
const (
	treeDir      = "tree"
	stagingDir   = "staging"
	indexFile    = "index"
	checkoutFile = "checkout.json"
	goalsFile    = "goals.json"
)

// Options says what to follow, and where.
type Options struct {
	Upstream *Upstream
	// Dir is a folder that only this node uses.
	Dir string
	// Project is the Lake project's slash-separated folder in the repository.
	Project string
	// Joined says that the clone is untrusted too, so nothing of it is shared.
	Joined bool
	// Supervisor runs the download of Mathlib's cache.
	Supervisor *sandbox.Supervisor
	// Stay keeps a checkout that exists where it is, for a command that only lists its goals.
	Stay bool
	// Install, if set, installs the Lean that the project in a folder pins.
	Install func(ctx context.Context, dir string) error
	// Tell informs the user of slow work, and Warn of outages.
	Tell, Warn func(string)
}

// DirIn returns the Options.Dir of a node with that data directory.
func DirIn(data string) string { return filepath.Join(data, "upstream") }

// TreeIn returns the root of that node's checkout.
func TreeIn(data string) string { return filepath.Join(DirIn(data), treeDir) }

// Checkout is the node's own copy of upstream's files.
type Checkout struct {
	options Options
	state   checkoutState
	shares  bool     // the user's packages
	shared  []string // Shared, once the checkout is open: builds are told only once what they may read
	movedTo *git.ID  // the fetch that it last moved to
}

type checkoutState struct {
	Head     git.ID                  `json:"head"` // empty while the files are being changed
	Packages map[string]packageState `json:"packages"`
}

// Open brings the checkout to upstream's head. If upstream cannot be reached, it stays at the last commit.
func Open(ctx context.Context, options Options) (*Checkout, error) {
	if err := sandbox.Available(); err != nil {
		return nil, fault.Usagef("upstream's commits are built only in the sandbox, and %w: pull them yourself, and run without following", err)
	}
	c := &Checkout{options: options, state: checkoutState{Packages: map[string]packageState{}}}
	// The tree's .git is no repository. It only tells tools where the root is.
	if err := os.MkdirAll(filepath.Join(c.Dir(), gitDir), 0o750); err != nil {
		return nil, err
	}
	c.shares = c.mayShare(ctx)
	if err := statefile.LoadCache(c.path(checkoutFile), &c.state); err != nil {
		return nil, err
	}
	defer func() { c.shared = c.Shared() }()
	if options.Stay && c.state.Head != "" {
		return c, nil
	}
	_, err := options.Upstream.Fetch(ctx)
	switch {
	case err == nil:
		return c, c.update(ctx)
	case c.state.Head == "" || ctx.Err() != nil:
		return nil, err
	}
	options.Warn(fmt.Sprintf("%v; until that works, the node stays on %.12s", err, c.state.Head))
	return c, c.moveTo(ctx, c.state.Head)
}

// update moves to the head that was fetched last. It tries once for each fetch.
func (c *Checkout) update(ctx context.Context) error {
	latest := c.options.Upstream.latest.Load()
	if latest == c.movedTo {
		return nil
	}
	c.movedTo = latest
	return c.moveTo(ctx, *latest)
}

// Dir returns the root of the files.
func (c *Checkout) Dir() string { return c.path(treeDir) }

// ProjectDir returns the Lake project's folder among them.
func (c *Checkout) ProjectDir() string { return filepath.Join(c.Dir(), c.options.Project) }

func (c *Checkout) path(name string) string { return filepath.Join(c.options.Dir, name) }

func (c *Checkout) save() error { return statefile.Save(c.path(checkoutFile), c.state) }

// moveTo checks out head, with the packages that it requires. Any step may download, so all go through the gate.
func (c *Checkout) moveTo(ctx context.Context, head git.ID) error {
	return c.options.Upstream.gated(ctx, func(ctx context.Context) error { return c.move(ctx, head) })
}

func (c *Checkout) move(ctx context.Context, head git.ID) error {
	if head != c.state.Head {
		c.state.Head = ""
		if err := c.save(); err != nil {
			return err
		}
		if err := Unpack(ctx, c.options.Upstream.Clone, head, c.Dir(), c.path(indexFile)); err != nil {
			return fmt.Errorf("check out %s: %w", c.options.Upstream, err)
		}
		c.state.Head = head
		if err := c.save(); err != nil {
			return err
		}
	}
	if c.options.Install != nil {
		if err := c.options.Install(ctx, c.ProjectDir()); err != nil {
			return err
		}
	}
	if err := c.providePackages(ctx); err != nil {
		return err
	}
	return c.fetchMathlibCache(ctx)
}

// openBuildFolder opens the project's .lake, the one place where its builds
// write. It must be a real folder of the checkout, since the sandbox follows links.
func (c *Checkout) openBuildFolder() (*os.Root, error) {
	tree, err := os.OpenRoot(c.Dir())
	if err != nil {
		return nil, err
	}
	defer func() { _ = tree.Close() }()
	build := filepath.Join(c.options.Project, lakeDir)
	if err := tree.Mkdir(build, 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if info, err := tree.Lstat(build); err != nil || !info.IsDir() {
		return nil, fault.Usagef("%s is not a plain folder, so nothing is built there: remove it", filepath.Join(c.Dir(), build))
	}
	return tree.OpenRoot(build)
}

// Head returns the commit that is checked out, or "" during a move. It reads the saved state, and so is safe at any time.
func (c *Checkout) Head() git.ID {
	var saved checkoutState
	_ = statefile.Load(c.path(checkoutFile), &saved) // Open has reported what is wrong with it
	return saved.Head
}
