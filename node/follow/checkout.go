package follow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/forge/git"
	"github.com/qedmesh/qedmesh/node/statefile"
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
	// Supervisor runs the download of Mathlib's cache.
	Supervisor *sandbox.Supervisor
	// Stay keeps a checkout that exists where it is, for a mere look at its goals.
	Stay bool
	// Install, if set, installs the Lean that the project in a folder pins.
	Install func(ctx context.Context, dir string) error
	// Tell informs the user of slow work and of outages.
	Tell func(string)
}

// Checkout is the node's own copy of upstream's files.
type Checkout struct {
	options Options
	state   checkoutState
	taken   *git.ID // the fetch that it last moved to
}

type checkoutState struct {
	Head     git.ID                  `json:"head"` // empty while the files are being changed
	Packages map[string]packageState `json:"packages"`
}

// Open brings the checkout to upstream's head. If upstream cannot be reached,
// the commit from the last time will do.
func Open(ctx context.Context, options Options) (*Checkout, error) {
	if err := sandbox.Available(); err != nil {
		return nil, fault.Usagef("upstream's commits are built only in the sandbox, and %w: pull them yourself, and run without following", err)
	}
	c := &Checkout{options: options, state: checkoutState{Packages: map[string]packageState{}}}
	// The empty .git only tells tools where the repository's root is.
	if err := os.MkdirAll(filepath.Join(c.Dir(), ".git"), 0o750); err != nil {
		return nil, err
	}
	if err := statefile.Load(c.path(checkoutFile), &c.state); err != nil {
		return nil, err
	}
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
	options.Tell(fmt.Sprintf("%v; until that works, the node stays on %.12s", err, c.state.Head))
	return c, c.moveTo(ctx, c.state.Head)
}

// update moves to the head that was fetched last. It tries once for each fetch.
func (c *Checkout) update(ctx context.Context) error {
	latest := c.options.Upstream.latest.Load()
	if latest == c.taken {
		return nil
	}
	c.taken = latest
	return c.moveTo(ctx, *latest)
}

// Dir returns the root of the files.
func (c *Checkout) Dir() string { return c.path(treeDir) }

// ProjectDir returns the Lake project's folder among them.
func (c *Checkout) ProjectDir() string { return filepath.Join(c.Dir(), c.options.Project) }

func (c *Checkout) path(name string) string { return filepath.Join(c.options.Dir, name) }

func (c *Checkout) save() error { return statefile.Save(c.path(checkoutFile), c.state) }

// moveTo makes the files, and the packages that they require, those of head.
func (c *Checkout) moveTo(ctx context.Context, head git.ID) error {
	if head != c.state.Head {
		c.state.Head = ""
		if err := c.save(); err != nil {
			return err
		}
		err := c.options.Upstream.Clone.Export(ctx, head, c.Dir(), c.path(indexFile), ".git", ".lake", manifestFile)
		if err := errors.Join(err, c.cutLinksOut(ctx, head)); err != nil {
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

// cutLinksOut removes the commit's links that lead nowhere within the checkout.
// A .lake that led to the user's home would otherwise open that to the build.
func (c *Checkout) cutLinksOut(ctx context.Context, head git.ID) error {
	entries, err := c.options.Upstream.Clone.Tree(ctx, head)
	if err != nil {
		return err
	}
	tree, err := os.OpenRoot(c.Dir())
	if err != nil {
		return err
	}
	defer func() { _ = tree.Close() }()
	for _, entry := range entries {
		if !entry.Link {
			continue
		}
		if _, err := tree.Stat(entry.Path); err != nil {
			if err := tree.Remove(entry.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
