package daemon

import (
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/project/unsorry"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func (d *Daemon) convention() forge.Convention {
	if !d.project.unsorry {
		return forge.Lake()
	}
	// This pool only reads records, and starts no Lean.
	goals := unsorry.Open(unsorry.Options{Lake: lake.Options{Dir: d.follow.checkout.ProjectDir()}})
	return unsorryConvention(goals, d.project.settings)
}

// unsorryConvention is the form of pull request that unsorry admits,
// under the caps of its bash agent's governor.
func unsorryConvention(goals *unsorry.Pool, settings unsorry.Settings) forge.Convention {
	governor := settings.Governor
	caps := outbox.Caps{Open: governor.MaxOpenProvePRs, Runs: governor.MaxGateAInFlight, Own: governor.MaxGoalsInFlight, Frozen: governor.Frozen}
	if !governor.Enabled {
		caps = outbox.Caps{Open: unsorry.NoLimit, Runs: unsorry.NoLimit, Own: unsorry.NoLimit, Frozen: governor.Frozen}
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

// asProof turns the outbox's name for a goal's split into the pool's.
func asProof(offered project.Proof) project.Proof {
	offered.Goal.Task, offered.Sketch = node.GoalOfSplit(offered.Goal.Task)
	return offered
}

// fillingSplits is an unsorry pool's Fill for the outbox, which offers one proof or split at a time.
func fillingSplits(goals project.Project) func(context.Context, []project.Proof) (project.Patch, error) {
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
