package daemon

import (
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/forge"
	"github.com/qedmesh/qedmesh/node/forge/git"
	"github.com/qedmesh/qedmesh/node/forge/outbox"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/node/pool/lake"
	"github.com/qedmesh/qedmesh/node/pool/unsorry"
)

func (d *Daemon) convention() forge.Convention {
	if !d.project.unsorry {
		return forge.Lake()
	}
	// This pool only reads records, and starts no Lean.
	goals := unsorry.Open(unsorry.Options{Lake: lake.Options{Dir: d.follow.checkout.ProjectDir()}})
	return unsorryConvention(goals, d.project.settings)
}

// unsorryConvention is the form of pull request that unsorry merges by itself,
// under the caps of its bash agent's governor.
func unsorryConvention(goals *unsorry.Pool, settings unsorry.Settings) forge.Convention {
	governor := settings.Governor
	caps := outbox.Caps{Open: governor.MaxOpenProvePRs, Runs: governor.MaxGateAInFlight, Own: governor.MaxGoalsInFlight, Frozen: governor.Frozen}
	if !governor.Enabled {
		caps = outbox.Caps{Open: unsorry.NoLimit, Runs: unsorry.NoLimit, Own: unsorry.NoLimit, Frozen: governor.Frozen}
	}
	return forge.Convention{
		GroupSize: 1,
		Describe: func(proofs []pool.Proof) (forge.Proposal, error) {
			request, err := goals.PullRequest(proofs[0])
			return forge.Proposal(request), err
		},
		GoalsOf: func(title string) []crdt.Task {
			if goal, proves := unsorry.GoalOfTitle(title); proves {
				return []crdt.Task{goal}
			}
			return nil
		},
		BranchPrefix: "feature/goal-",
		QueuePrefix:  "queued/prove/",
		Workflow:     "gate-a.yml",
		Caps:         caps,
		Author:       git.Person{Name: settings.SolverName, Email: settings.SolverEmail},
	}
}
