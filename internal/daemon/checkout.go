package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/result"
)

// checkout is a working tree, which leaves undecided a proof of a goal that it lacks.
type checkout struct {
	pool  project.Project
	goals map[crdt.Subject]node.Goal
	uses  []crdt.Subject
}

// forProof names a proof's lemmas without their bindings: each must have been filled since.
func (c checkout) forProof(record *crdt.Record) checkout {
	offer, _ := record.Offer()
	for _, lean := range offer.Uses {
		c.uses = append(c.uses, crdt.Subject{Task: lean.Task})
	}
	return c
}

var lacksGoal = verify.Verdict{Outcome: verify.Undecided, Reason: "the checkout has no open goal of that name, statement and toolchain"}

func (c checkout) Judge(ctx context.Context, goal crdt.Subject, certificate []byte) (verify.Verdict, error) {
	return c.check(ctx, goal, certificate, project.Hole.Judge)
}

func (c checkout) Place(ctx context.Context, goal crdt.Subject, source []byte) (verify.Verdict, error) {
	return c.check(ctx, goal, source, project.Hole.Place)
}

type holeCheck func(project.Hole, context.Context, []byte, []crdt.Subject) (project.Check, error)

func (c checkout) check(ctx context.Context, goal crdt.Subject, blob []byte, run holeCheck) (verify.Verdict, error) {
	if _, ok := c.goals[goal]; !ok {
		return lacksGoal, nil
	}
	hole, err := c.pool.Hole(ctx, project.Goal{Subject: goal})
	if err != nil {
		return verify.Verdict{}, err
	}
	found, err := run(hole, ctx, blob, c.uses)
	if found.NeedsSource {
		return found.Verdict, result.ErrNeedsSource
	}
	return found.Verdict, err
}

func withCheckout(ctx context.Context, options Options, data, dir string, use func(checkout) error) error {
	files, err := options.workingTree(data, dir)
	if err != nil {
		return err
	}
	return files.with(ctx, func(goals project.Project) error {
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
