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
	// Heartbeats bound a request. One that ignores them is cancelled after this
	// part of the budget, but never in less than minPatience: a worker that is
	// lost has to read its file again.
	requestsPerBudget = 2
	minPatience       = 500 * time.Millisecond
	// A process that takes this many times its CPU limit by the clock is asleep.
	wallPerCPU = 120
	// questionLimit is ample for any question about one goal.
	questionLimit prover.Heartbeats = 20_000
)

// session is the prover.Hole of one attempt. It outlives the workers that it loses.
type session struct {
	file          *File
	hole          hole
	budget, spent time.Duration
	reach         time.Duration // by the clock: what it took to get to the hole
	// proved, if set, says which open declarations a proof may lean on.
	proved func(module, declaration string) bool
	worker *worker.Worker // nil until needed
	place  placer
	placed placement // the proof last placed
}

// newSession opens a hole for a search. The session must be released.
func (f *File) newSession(h hole, budget time.Duration) *session {
	return &session{file: f, hole: h, budget: budget, place: f.at(h).place}
}

// Explore lends one of the file's goals to a strategy of the caller's, under the
// rules that the tactic lane works by, and returns the CPU time that it took.
func (f *File) Explore(ctx context.Context, task crdt.Task, budget time.Duration, strategy func(context.Context, prover.Hole) error) (time.Duration, error) {
	o, err := f.HoleOf(ctx, task, pool.Goal{})
	if err != nil {
		return 0, err
	}
	if refusal := o.hole.refusal(); refusal != "" {
		return 0, errors.New(refusal)
	}
	s := f.newSession(o.hole, budget)
	defer s.release()
	err = strategy(ctx, s)
	return s.spent, err
}

type searchRequest struct {
	Hole       int               `json:"hole"`
	Path       prover.Path       `json:"path"`
	Question   string            `json:"question"`
	Tactic     string            `json:"tactic"`
	Heartbeats prover.Heartbeats `json:"heartbeats"`
}

func (s *session) Ask(ctx context.Context, at prover.Path, question string, answer any) error {
	request := searchRequest{Path: at, Question: question, Heartbeats: questionLimit}
	var err error
	if len(at) == 0 && (question == prover.AskState || question == prover.AskIndex) {
		request.Heartbeats = 0 // no limit
		_, err = s.call(ctx, request, answer, placeLimits)
	} else {
		err = s.spend(ctx, request, answer, s.budget-s.spent)
	}
	if _, failed := errors.AsType[*worker.LeanError](err); failed || worker.CutShort(err) {
		return nil
	}
	return err
}

func (s *session) Try(ctx context.Context, at prover.Path, trial prover.Trial) (prover.Outcome, error) {
	left := s.budget - s.spent
	if trial.Tidying {
		left = s.budget
	}
	var outcome prover.Outcome
	err := s.spend(ctx, searchRequest{Path: at, Question: "try", Tactic: trial.Tactic, Heartbeats: trial.Limit}, &outcome, left)
	_, failed := errors.AsType[*worker.LeanError](err)
	switch {
	case failed:
		return prover.Outcome{Status: prover.Failed}, nil
	case worker.CutShort(err) && outcome.Status != prover.Closed:
		return prover.Outcome{Status: prover.Runaway}, nil
	case err != nil && !worker.CutShort(err):
		return prover.Outcome{}, err
	}
	for i, reliance := range outcome.Reliances {
		outcome.Reliances[i].Proved = s.proved != nil && s.proved(reliance.Module, reliance.Declaration)
	}
	return outcome, nil
}

func (s *session) Place(ctx context.Context, source string) (prover.Review, error) {
	if err := s.acquire(ctx); err != nil {
		return prover.Review{}, err
	}
	result, err := s.place(ctx, s.worker, []byte(source))
	s.placed = result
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

// spend makes a request out of what is left of the budget.
func (s *session) spend(ctx context.Context, request searchRequest, reply any, left time.Duration) error {
	if left <= 0 {
		return prover.ErrBudget
	}
	cpu := left
	if request.Heartbeats > 0 {
		cpu = max(min(left, s.budget/requestsPerBudget), minPatience)
	}
	spent, err := s.call(ctx, request, reply, sandbox.Limits{CPU: cpu, Wall: wallPerCPU * cpu})
	s.spent += spent
	return err
}

func (s *session) call(ctx context.Context, request searchRequest, reply any, limits sandbox.Limits) (time.Duration, error) {
	if err := s.acquire(ctx); err != nil {
		return 0, err
	}
	request.Hole, request.Path = s.hole.Start, append(prover.Path{}, request.Path...)
	spent, err := s.worker.Call(ctx, worker.OpSearch, request, reply, limits)
	// Opening the file again would lose every state, so a worker that heeded the cancellation is kept.
	if outcome, tried := reply.(*prover.Outcome); worker.CutShort(err) && (!tried || outcome.Status == "") {
		s.release()
	}
	return spent, err
}

// acquire wraps no error, so that a file that will not open is not taken for a tactic that failed.
func (s *session) acquire(ctx context.Context) error {
	if s.worker != nil {
		return nil
	}
	started := time.Now()
	w, err := s.file.open(ctx, worker.Elaborator)
	s.reach += time.Since(started)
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
