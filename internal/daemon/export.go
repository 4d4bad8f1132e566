package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/result"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// exportRoute returns the leading proofs of the goals that match some globs, or with none, of all.
const exportRoute api.Route[[]string, []exportable] = "export"

// exportable is a proof on its way from the node to the command that checks it.
type exportable struct {
	result.Proof
	Signed []byte // its record
}

func (d *Daemon) exportables(ctx context.Context, globs []string) ([]exportable, error) {
	selected, err := d.project.selection(globs)
	if err == nil {
		err = d.awaitJudge(ctx)
	}
	if err != nil {
		return nil, err
	}
	var offers []crdt.Candidate
	proofs, err := ask(ctx, d, func(n *node.Node) (proofs []exportable) {
		key := n.Status().Key
		for _, leader := range n.Proofs() {
			// One that leans on another hole's proof cannot be checked by itself.
			if story, _ := n.Story(leader.Subject.Task); selected(story.ID) && !leader.Leaning {
				proof := result.Proof{File: story.File, Statement: story.Statement, Verifier: key}
				for _, said := range leader.Verifications {
					if said.Author != key {
						proof.Peers = append(proof.Peers, result.Opinion{Author: said.Author, Verification: said.Body})
					}
				}
				proofs, offers = append(proofs, exportable{proof, n.Record(leader.ID).Bytes()}), append(offers, leader.Candidate)
			}
		}
		return proofs
	})
	for i := 0; i < len(proofs) && err == nil; i++ {
		if proofs[i].Source, err = d.store.Blob(offers[i].Source); err == nil {
			proofs[i].Certificate, err = d.store.Blob(offers[i].Certificate)
		}
	}
	return proofs, err
}

// Export checks the node's proofs of the goals that match globs against the
// working tree, and hands each result to save. The checks run in this process,
// so a node that is paused does not hold them up.
func Export(ctx context.Context, options Options, globs []string, save func(result.Result) error) error {
	var proofs []exportable
	err := Visit(ctx, options, func(ctx context.Context, client *api.Client) (err error) {
		proofs, err = exportRoute.Call(ctx, client, globs)
		return err
	})
	if err != nil {
		return err
	} else if len(proofs) == 0 {
		return fault.Refusedf("there is no such proof to export; `qedmesh goals` shows which goals are proved")
	}
	data, dir, err := options.whereabouts()
	if err != nil {
		return err
	}
	lean, err := toolchain.Find(dir)
	if err != nil {
		return err
	}
	revision := revisionOf(ctx, dir)
	return withCheckout(ctx, options, data, dir, func(tree checkout) error {
		for _, proof := range proofs {
			proof.Toolchain, proof.Revision = lean.Version, revision
			if proof.Record, err = crdt.Decode(proof.Signed); err != nil {
				return err
			}
			made, err := result.Make(ctx, tree.forProof(proof.Record), proof.Proof)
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

// revisionOf names the commit that is checked out, and marks one that has been edited.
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
