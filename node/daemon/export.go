package daemon

import (
	"context"
	"fmt"
	"os"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/api"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/forge/git"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/verify"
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

// Recheck judges an exported proof against the working tree. It needs no node,
// no data directory and no network.
func Recheck(ctx context.Context, options Options, path string) (verdict verify.Verdict, err error) {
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
	_, dir, err := options.whereabouts()
	if err != nil {
		return verdict, err
	}
	err = withCheckout(ctx, options, scratch, dir, func(tree checkout) (err error) {
		// The author signed the binding, but anyone can write a statement beside it.
		unit := exported.Extensions.Qedmesh.WorkUnit
		if goal, ok := tree.goals[crdt.Subject{Task: unit.ID, Binding: unit.Binding}]; ok && goal.Statement != unit.Statement {
			verdict = verify.Verdict{Outcome: verify.Reject, Reason: "the result misstates its goal, which is " + goal.Statement}
			return nil
		}
		record, err := crdt.Decode(exported.Extensions.Qedmesh.Manifest)
		if err != nil {
			return err
		}
		if verdict, err = exported.Recheck(ctx, tree.forProof(record)); verdict == lacksGoal {
			verdict.Reason += fmt.Sprintf("; name one at revision %.80s with --repo", exported.Provenance.SourceRevision)
		}
		return err
	})
	return verdict, err
}

// checkout is a working tree, which leaves undecided a proof of a goal that it lacks.
type checkout struct {
	pool  pool.Pool
	goals map[crdt.Subject]node.Goal
	leans []crdt.Subject
}

// forProof names a proof's lemmas without their bindings: each must have been filled since.
func (c checkout) forProof(record *crdt.Record) checkout {
	offer, _ := record.Offer()
	for _, lean := range offer.Leans {
		c.leans = append(c.leans, crdt.Subject{Task: lean.Task})
	}
	return c
}

var lacksGoal = verify.Verdict{Outcome: verify.Undecided, Reason: "the checkout has no open goal of that name, statement and toolchain"}

func (c checkout) Judge(ctx context.Context, goal crdt.Subject, certificate []byte) (verify.Verdict, error) {
	return c.check(ctx, goal, certificate, pool.Hole.Judge)
}

func (c checkout) Place(ctx context.Context, goal crdt.Subject, source []byte) (verify.Verdict, error) {
	return c.check(ctx, goal, source, pool.Hole.Place)
}

type holeCheck func(pool.Hole, context.Context, []byte, []crdt.Subject) (pool.Check, error)

func (c checkout) check(ctx context.Context, goal crdt.Subject, blob []byte, run holeCheck) (verify.Verdict, error) {
	if _, ok := c.goals[goal]; !ok {
		return lacksGoal, nil
	}
	hole, err := c.pool.Hole(ctx, pool.Goal{Subject: goal})
	if err != nil {
		return verify.Verdict{}, err
	}
	found, err := run(hole, ctx, blob, c.leans)
	return found.Verdict, err
}

func withCheckout(ctx context.Context, options Options, data, dir string, use func(checkout) error) error {
	files, err := options.workingTree(data, dir)
	if err != nil {
		return err
	}
	return files.with(ctx, func(goals pool.Pool) error {
		read := checkout{pool: goals, goals: map[crdt.Subject]node.Goal{}}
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
