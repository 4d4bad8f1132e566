package lake

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/node/prover"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// One tactic gets about a twentieth of the budget. Heartbeats, unlike time, give
	// every machine the same result.
	heartbeatsPerSecond = 1000
	minHeartbeats       = 5000
	maxHeartbeats       = 100_000 // half of Lean's own limit, so that a proof also fits in place
	// A request may take this part of the budget before it is stopped by force.
	requestsPerBudget = 4
	// A process that takes this many times its CPU limit by the clock is asleep.
	wallPerCPU = 60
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
	s := &session{file: f, hole: h, budget: budget}
	defer s.release()
	finding, err := prover.Tactics(ctx, s, budget)
	if finding.Source == "" || err != nil {
		return pool.Result{Lesson: oneLine(finding.Lesson), CPU: s.spent}, err
	}
	return pool.Result{Source: []byte(finding.Source), Certificate: s.certificate, CPU: s.spent}, nil
}

// session is the prover.Hole of one attempt. It outlives the workers that it loses.
type session struct {
	file          *File
	hole          hole
	budget, spent time.Duration
	worker        *worker.Worker // nil until needed
	certificate   []byte         // of the proof last placed
}

type searchRequest struct {
	Hole       int         `json:"hole"`
	Path       prover.Path `json:"path"`
	Tactics    []string    `json:"tactics"`
	Heartbeats int         `json:"heartbeats"`
}

func (s *session) Describe(ctx context.Context, at prover.Path) (prover.State, error) {
	var state prover.State
	// Not counted: the first description indexes the imports, which is part of reaching the hole.
	_, err := s.call(ctx, "describe", at, nil, &state, placeLimits)
	if _, failed := errors.AsType[*worker.LeanError](err); failed || isCutShort(err) {
		return prover.State{}, nil // closing tactics need no description
	}
	return state, err
}

func (s *session) Try(ctx context.Context, at prover.Path, tactics []string) ([]prover.Outcome, error) {
	var all []prover.Outcome
	for batch := len(tactics); len(all) < len(tactics); {
		if s.spent >= s.budget {
			return nil, prover.ErrBudget
		}
		cpu := min(s.budget-s.spent, s.budget/requestsPerBudget+time.Millisecond)
		var outcomes []prover.Outcome
		next := tactics[len(all):min(len(all)+batch, len(tactics))]
		spent, err := s.call(ctx, "try", at, next, &outcomes, sandbox.Limits{CPU: cpu, Wall: wallPerCPU * s.budget})
		_, failed := errors.AsType[*worker.LeanError](err)
		switch {
		case err != nil && !failed && !isCutShort(err):
			return nil, err
		case len(outcomes) > 0:
		case len(next) > 1 && !failed:
			// The worker is gone, and only one at a time tells which tactic ran away.
			batch = 1
			continue
		default:
			outcomes = []prover.Outcome{{Status: prover.Failed}}
		}
		s.spent += spent
		if all = append(all, outcomes...); all[len(all)-1].Status == prover.Closed {
			break
		}
	}
	return all, nil
}

func (s *session) Place(ctx context.Context, source string) (prover.Review, error) {
	if err := s.acquire(ctx); err != nil {
		return prover.Review{}, err
	}
	result, err := s.file.place(ctx, s.worker, s.hole, []byte(source))
	s.certificate = result.Certificate
	switch {
	case result.verdict.Outcome != verify.Accept:
		s.release() // it may have been killed
		return prover.Review{Objection: result.verdict.Reason}, err
	case len(result.Warnings) > 0:
		return prover.Review{Objection: "it raises a warning: " + result.Warnings[0]}, nil
	default:
		return prover.Review{Unused: result.Unused}, nil
	}
}

func (s *session) call(ctx context.Context, op string, at prover.Path, tactics []string, reply any, limits sandbox.Limits) (time.Duration, error) {
	if err := s.acquire(ctx); err != nil {
		return 0, err
	}
	request := searchRequest{
		Hole: s.hole.Start, Path: append(prover.Path{}, at...), Tactics: append([]string{}, tactics...),
		Heartbeats: min(max(int(s.budget.Seconds()*heartbeatsPerSecond), minHeartbeats), maxHeartbeats),
	}
	spent, err := s.worker.Call(ctx, op, request, reply, limits)
	if isCutShort(err) {
		s.release()
	}
	return spent, err
}

// acquire wraps no error, so that a file that will not open is not taken for a tactic that failed.
func (s *session) acquire(ctx context.Context) error {
	if s.worker != nil {
		return nil
	}
	w, err := s.file.open(ctx, worker.Elaborator)
	if err != nil {
		return cmp.Or(ctx.Err(), errors.New("reach the hole in "+s.file.Path+": "+err.Error()))
	}
	s.worker = w
	return nil
}

func (s *session) release() {
	if s.worker != nil {
		s.worker.Release()
		s.worker = nil
	}
}
