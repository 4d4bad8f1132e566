package lake

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/node/prover"
)

// Attempt runs the tactic lane on one of the file's goals, for at most budget of
// CPU time. Reaching the hole, and checking a proof in it, come on top.
func (f *File) Attempt(ctx context.Context, task crdt.Task, budget time.Duration) (pool.Result, error) {
	h, refusal, err := f.target(task)
	if refusal != "" || err != nil {
		return pool.Result{Lesson: refusal}, err
	}
	return f.attempt(ctx, h, budget)
}

func (f *File) attempt(ctx context.Context, h hole, budget time.Duration) (pool.Result, error) {
	s := f.newSession(h, budget)
	defer s.release()
	finding, err := prover.Tactics(ctx, s, budget)
	if finding.Source == "" || err != nil {
		return pool.Result{Lesson: oneLine(finding.Lesson), CPU: s.spent}, err
	}
	return pool.Result{Source: []byte(finding.Source), Certificate: s.certificate, CPU: s.spent}, nil
}
