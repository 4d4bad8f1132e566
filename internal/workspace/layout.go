package workspace

import (
	"context"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/goallock"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/sorrydb"
	"github.com/qedmesh/qedmesh/shard"
)

// Layout is all that differs between kinds of repository.
type Layout interface {
	Traits() Traits
	// Agent returns the agent id that the project's own tools use on this machine, if any.
	Agent(warn func(string)) (string, error)
	// Locks returns the locks that provers on this machine take on goals. The nodes of one project pass the same name.
	Locks(name string) (goallock.Locks, error)
	// Submission returns the form of pull requests for the checkout in dir, and the function that makes their edits.
	Submission(dir string, goals project.Project) (forge.Convention, FillFunc)
	// GoalsOfSorries returns the goals that entries of a SorryDB list stand for.
	GoalsOfSorries(context.Context, sorrydb.Checkout, []sorrydb.Local) ([]crdt.Task, error)

	open(context.Context, Checkout) (project.Project, error)
	// partGlobs returns the globs that match the parts of the goals that patterns name by id.
	partGlobs(patterns []string) []string
}

// FillFunc works out the edits that put proofs into a checkout.
type FillFunc = func(context.Context, []project.Proof) (project.Patch, error)

// Traits are the plain facts about a layout.
type Traits struct {
	Shards       int  // the default count
	WritesSplits bool // a goal's split into parts is written into the repository
	// TitlesNameGoals says that the title of anybody's pull request tells which goal it is about.
	TitlesNameGoals bool
	CompleteScans   bool // a scan that succeeds has left out no file
}

// lakeLayout is a plain Lake project, in which every hole is a goal.
type lakeLayout struct{ lockDir string }

func (lakeLayout) Traits() Traits { return Traits{Shards: shard.DefaultCount} }

func (lakeLayout) Agent(func(string)) (string, error) { return "", nil }

func (l lakeLayout) Locks(name string) (goallock.Locks, error) {
	return goallock.ForLake(l.lockDir, name)
}

func (lakeLayout) Submission(_ string, goals project.Project) (forge.Convention, FillFunc) {
	return forge.Lake(), goals.Fill
}

func (lakeLayout) GoalsOfSorries(ctx context.Context, checkout sorrydb.Checkout, sorries []sorrydb.Local) ([]crdt.Task, error) {
	return checkout.Goals(ctx, sorries)
}

func (lakeLayout) open(ctx context.Context, c Checkout) (project.Project, error) {
	return lake.Open(ctx, c.Lake)
}

func (lakeLayout) partGlobs([]string) []string { return nil }
