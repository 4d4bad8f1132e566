package app

import (
	"context"
	"fmt"
	"os"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/result"
)

// Recheck judges an exported proof against the working tree. It needs no node,
// no data directory and no network.
func Recheck(ctx context.Context, options daemon.Options, path string) (verdict verify.Verdict, err error) {
	file, err := os.Open(path)
	if err != nil {
		return verdict, fault.Usage(err)
	}
	defer file.Close()
	exported, err := result.Read(file)
	if err != nil {
		return verdict, fault.Usagef("%s is not a result that can be checked: %w", path, err)
	}
	if err := exported.Validate(); err != nil {
		return verify.Verdict{Outcome: verify.Reject, Reason: err.Error()}, nil // that is the verdict
	}
	scratch, err := os.MkdirTemp("", "qedmesh-check-")
	if err != nil {
		return verdict, err
	}
	defer os.RemoveAll(scratch)
	options.Data = scratch
	files, err := workingTree(options)
	if err != nil {
		return verdict, err
	}
	err = withJudge(ctx, files, func(j judge) (err error) {
		// The author signed the binding, but anyone can write a statement beside it.
		unit := exported.Extensions.Qedmesh.WorkUnit
		if goal, ok := j.goals[crdt.Subject{Task: unit.ID, Binding: unit.Binding}]; ok && goal.Statement != unit.Statement {
			verdict = verify.Verdict{Outcome: verify.Reject, Reason: "the result misstates its goal, which is " + goal.Statement}
			return nil
		}
		record, err := crdt.Decode(exported.Extensions.Qedmesh.Manifest)
		if err != nil {
			return err
		}
		verdict, err = exported.Recheck(ctx, j.forProof(record))
		if verdict == lacksGoal {
			verdict.Reason += fmt.Sprintf("; name one at revision %.80s with --repo", exported.Provenance.SourceRevision)
		}
		return err
	})
	return verdict, err
}
