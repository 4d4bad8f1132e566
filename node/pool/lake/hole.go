package lake

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/pool"
)

// Hole implements pool.Pool.
func (p *Pool) Hole(ctx context.Context, goal pool.Goal) (pool.Hole, error) {
	f, err := p.File(goal.Root())
	if err != nil {
		return nil, err
	}
	return f.Hole(ctx, goal)
}

// Hole opens one of the file's goals.
func (f *File) Hole(_ context.Context, goal pool.Goal) (pool.Hole, error) {
	if len(goal.Ancestry) > 0 {
		return nil, errors.ErrUnsupported
	}
	return &openHole{f, goal.Task}, nil
}

type openHole struct {
	file *File
	task crdt.Task
}

func (o *openHole) Search(ctx context.Context, budget time.Duration) (pool.Result, error) {
	result, err := o.file.Attempt(ctx, o.task, budget)
	if len(result.Source) > 0 {
		result.Outcome = pool.Proved
	}
	return result, err
}

func (o *openHole) Brief(context.Context) (pool.Brief, error) {
	h := o.file.holes[o.task][0]
	return pool.Brief{Declaration: h.Declaration, State: "⊢ " + h.Statement, Before: o.file.text[:h.Start], After: o.file.text[h.Stop:h.CommandStop]}, nil
}

func (o *openHole) Offer(ctx context.Context, source []byte, _ time.Duration) (pool.Result, error) {
	result, err := o.file.placeInQuarantine(ctx, o.file.holes[o.task][0], source)
	if result.verdict.Reason != "" || err != nil {
		return pool.Result{Lesson: result.verdict.Reason, Errors: result.verdict.Reason}, err
	}
	return pool.Result{Outcome: pool.Proved, Source: source, Certificate: result.Certificate}, nil
}

func (o *openHole) Assemble(context.Context, []byte, []pool.Proof, []crdt.Subject) (pool.Result, error) {
	return pool.Result{}, errors.ErrUnsupported
}

func (o *openHole) Judge(ctx context.Context, certificate []byte, _ []crdt.Subject) (pool.Check, error) {
	verdict, err := o.file.Judge(ctx, o.task, certificate)
	return pool.Check{Verdict: verdict}, err
}

func (o *openHole) Place(ctx context.Context, source []byte, _ []crdt.Subject) (pool.Check, error) {
	verdict, err := o.file.Place(ctx, o.task, source)
	return pool.Check{Verdict: verdict}, err
}

func (o *openHole) JudgeRefutation(context.Context, []byte) (pool.Check, error) {
	return pool.Check{}, errors.ErrUnsupported
}

func (o *openHole) Split(context.Context, []byte, []crdt.Subject) (pool.Check, error) {
	return pool.Check{}, errors.ErrUnsupported
}
