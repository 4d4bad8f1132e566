package app

import (
	"context"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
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
