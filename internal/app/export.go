package app

import (
	"context"
	"fmt"
	"os"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/workspace"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/result"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// Export checks the node's proofs of the goals that match globs against the
// working tree, and hands each result to save. The checks run in this process,
// so a node that is paused does not hold them up.
func Export(ctx context.Context, options daemon.Options, globs []string, save func(result.Result) error) error {
	proofs, err := Call(ctx, options, daemon.ExportRoute, globs)
	if err != nil {
		return err
	} else if len(proofs) == 0 {
		return fault.Refusedf("there is no such proof to export; `qedmesh goals` shows which goals are proved")
	}
	files, err := workingTree(options)
	if err != nil {
		return err
	}
	lean, err := toolchain.Find(files.Repo.Dir)
	if err != nil {
		return err
	}
	revision := revisionOf(ctx, files.Repo.Dir)
	return withJudge(ctx, files, func(j judge) error {
		for _, proof := range proofs {
			proof.Toolchain, proof.Revision = lean.Version, revision
			proof.Record, err = crdt.Decode(proof.Signed)
			if err != nil {
				return err
			}
			made, err := result.Make(ctx, j.forProof(proof.Record), proof.Proof)
			if err == nil {
				err = save(made)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// revisionOf returns the commit that is checked out, with "-dirty" if a Lean file has been edited.
func revisionOf(ctx context.Context, dir string) string {
	repo, err := git.Open(ctx, dir)
	var head git.ID
	if err == nil {
		head, err = repo.Resolve(ctx, "HEAD")
	}
	if err != nil {
		return "unversioned"
	}
	if changes, err := repo.Run(ctx, "--no-optional-locks", "status", "--porcelain", "--", "*.lean"); err != nil || changes != "" {
		return string(head) + "-dirty"
	}
	return string(head)
}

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

// judge checks proofs against the goals of a checkout. A proof of any other goal is undecided.
type judge struct {
	project project.Project
	goals   map[crdt.Subject]node.Goal
	uses    []crdt.Subject
}

// forProof returns a judge that allows a proof's lemmas. It leaves out their bindings, so each must have been filled since.
func (j judge) forProof(record *crdt.Record) judge {
	offer, _ := record.Offer()
	for _, used := range offer.Uses {
		j.uses = append(j.uses, crdt.Subject{Task: used.Task})
	}
	return j
}

var lacksGoal = verify.Verdict{Outcome: verify.Undecided, Reason: "the checkout has no open goal of that name, statement and toolchain"}

func (j judge) Judge(ctx context.Context, goal crdt.Subject, certificate []byte) (verify.Verdict, error) {
	return j.check(ctx, goal, certificate, project.Hole.Judge)
}

func (j judge) Place(ctx context.Context, goal crdt.Subject, source []byte) (verify.Verdict, error) {
	return j.check(ctx, goal, source, project.Hole.Place)
}

type holeCheck func(project.Hole, context.Context, []byte, []crdt.Subject) (project.Check, error)

func (j judge) check(ctx context.Context, goal crdt.Subject, blob []byte, run holeCheck) (verify.Verdict, error) {
	if _, ok := j.goals[goal]; !ok {
		return lacksGoal, nil
	}
	hole, err := j.project.Hole(ctx, project.Goal{Subject: goal})
	if err != nil {
		return verify.Verdict{}, err
	}
	found, err := run(hole, ctx, blob, j.uses)
	if found.NeedsSource {
		return found.Verdict, result.ErrNeedsSource
	}
	return found.Verdict, err
}

// withJudge reads a checkout's goals, and keeps them open while use runs.
func withJudge(ctx context.Context, files workspace.Checkout, use func(judge) error) error {
	return files.With(ctx, func(goals project.Project) error {
		read := judge{project: goals, goals: map[crdt.Subject]node.Goal{}}
		err := goals.Scan(ctx, func(file node.File) {
			for _, goal := range file.Goals {
				read.goals[goal.Subject] = goal
			}
		})
		if err != nil {
			return err
		}
		return use(read)
	})
}
