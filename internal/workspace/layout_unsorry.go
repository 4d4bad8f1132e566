package workspace

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/goallock"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/sorrydb"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/shard"
)

// unsorryLayout is an unsorry repository, whose goals are the records in goals/.
type unsorryLayout struct{ settings unsorry.Settings }

func (u unsorryLayout) Traits() Traits {
	return Traits{Shards: cmp.Or(u.settings.Shards, shard.DefaultCount), WritesSplits: u.settings.Decompose, CompleteScans: true, TitlesNameGoals: true}
}

func (u unsorryLayout) Agent(warn func(string)) (string, error) {
	home, _ := os.UserHomeDir() // without one there is no file to find
	host, _ := os.Hostname()
	id, warning, err := u.settings.Agent(home, host)
	if warning != "" {
		warn(warning)
	}
	return id, err
}

func (u unsorryLayout) Locks(string) (goallock.Locks, error) {
	return goallock.ForUnsorry(u.settings.LockDir, unsorry.IsID)
}

// IsBareID reports whether text could be a goal's id in a layout whose ids name no module.
func IsBareID(text string) bool { return unsorry.IsID(text) }

func (u unsorryLayout) Submission(dir string, goals project.Project) (forge.Convention, FillFunc) {
	records := unsorry.Open(unsorry.Options{Lake: lake.Options{Dir: dir}}) // it starts no Lean
	return unsorryConvention(records, u.settings), fillingSplits(goals)
}

func (unsorryLayout) GoalsOfSorries(_ context.Context, _ sorrydb.Checkout, sorries []sorrydb.Local) (goals []crdt.Task, _ error) {
	for _, sorry := range sorries { // each goal is a file
		goals = append(goals, crdt.Task(strings.TrimSuffix(path.Base(sorry.Location.Path), ".lean")))
	}
	return goals, nil
}

func (u unsorryLayout) open(_ context.Context, c Checkout) (project.Project, error) {
	u.settings.Recovery = u.settings.Recovery || c.GoalsNamed // a goal that the user names is taken at any affinity
	c.Lake.Axioms = nil                                       // unsorry's own gate admits only Lean's three
	return unsorry.Open(unsorry.Options{Lake: c.Lake, Settings: u.settings, Login: c.login, Warn: c.Lake.Warn}), nil
}

func (unsorryLayout) partGlobs(patterns []string) (globs []string) {
	for _, pattern := range patterns {
		if unsorry.IsID(pattern) {
			globs = append(globs, pattern+"-*")
		}
	}
	return globs
}

// unsorryConvention returns the form of pull request that unsorry accepts, with the limits of its bash agent.
func unsorryConvention(goals *unsorry.Project, settings unsorry.Settings) forge.Convention {
	limits := settings.PullLimits
	caps := outbox.Caps{Open: limits.MaxOpenProvePRs, Runs: limits.MaxGateAInFlight, Own: limits.MaxGoalsInFlight, Frozen: limits.Frozen}
	if !limits.Enabled {
		caps = outbox.Caps{Open: unsorry.NoLimit, Runs: unsorry.NoLimit, Own: unsorry.NoLimit, Frozen: limits.Frozen}
	}
	return forge.Convention{
		GroupSize: 1,
		Describe: func(proofs []project.Proof) (forge.Proposal, error) {
			request, err := goals.PullRequest(asProof(proofs[0]))
			return forge.Proposal(request), err
		},
		GoalsOf: func(title, body string) ([]crdt.Task, bool) {
			if goal, splits := unsorry.GoalSplitByTitle(title); splits {
				return []crdt.Task{node.SplitTask(goal)}, true
			}
			return unsorry.GoalsProvedBy(title, body), false
		},
		BranchPrefix: "feature/goal-",
		QueuePrefix:  unsorry.QueuePrefix,
		MaxQueued:    unsorry.MaxQueued,
		TurnedAway:   unsorry.AdmissionLabels,
		Workflow:     "gate-a.yml",
		Caps:         caps,
		Author:       git.Person{Name: settings.SolverName, Email: settings.SolverEmail},
	}
}

// asProof turns the id under which the outbox offers a goal's split into the goal's own id.
func asProof(offered project.Proof) project.Proof {
	offered.Goal.Task, offered.Sketch = node.GoalOfSplit(offered.Goal.Task)
	return offered
}

// fillingSplits adapts an unsorry project's Fill to the outbox, which offers one proof or split at a time.
func fillingSplits(goals project.Project) FillFunc {
	return func(ctx context.Context, offered []project.Proof) (project.Patch, error) {
		proof := asProof(offered[0])
		patch, err := goals.Fill(ctx, []project.Proof{proof})
		if slices.Contains(patch.Split, proof.Goal.Task) {
			patch.Filled = []crdt.Task{offered[0].Goal.Task}
		}
		for i := range patch.LeftOut {
			patch.LeftOut[i].Task = offered[0].Goal.Task
		}
		return patch, err
	}
}
