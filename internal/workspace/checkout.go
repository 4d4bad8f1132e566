package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/prover"
)

// Reporter takes messages for the user.
type Reporter struct{ Note, Warn func(string) }

// Checkout is one copy of the project's files, with the options for opening its goals.
type Checkout struct {
	Repo       Repo
	Lake       lake.Options
	GoalsNamed bool        // the user has asked for particular goals
	Site       *forge.Site // nil unless upstream has been found already
}

// WorkingTree returns the user's own checkout, with its caches in the folder data.
func (r Repo) WorkingTree(data string, workers int, report Reporter) Checkout {
	return Checkout{Repo: r, Lake: lake.Options{
		Dir: r.Dir, Data: data, Workers: workers, Trusted: r.Joined == nil, Tell: report.Note, Warn: report.Warn, Reprove: prover.Reprove,
	}}
}

// Axioms returns the function that lists the allowed axioms: those that the user has named, and those
// of the qedmesh.toml in the folder root. An empty root stands for the project's own repository.
func Axioms(root string, named []string) lake.AxiomsFunc {
	return func(project lake.Root) ([]string, error) {
		dir := cmp.Or(root, project.Repo)
		if dir == "" {
			return manifest.Axioms(named), nil
		}
		read, err := manifest.Read(dir)
		if err != nil {
			return nil, err
		}
		return manifest.Axioms(named, read.Axioms), nil
	}
}

// Open opens the checkout's goals.
func (c Checkout) Open(ctx context.Context) (project.Project, error) { return c.Repo.open(ctx, c) }

// With keeps the goals open while use runs.
func (c Checkout) With(ctx context.Context, use func(project.Project) error) error {
	goals, err := c.Open(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(goals), goals.Close())
}

// login returns the user's GitHub handle, which is empty if upstream is elsewhere.
func (c Checkout) login(ctx context.Context) (_ string, err error) {
	if c.Site == nil {
		c.Site, err = forge.Locate(ctx, git.Repo{Dir: c.Repo.Root}, os.Getenv)
		if err != nil {
			return "", err
		}
	}
	account, err := c.Site.Account(ctx)
	return account.Login, err
}
