package lake

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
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

// session is the prover.Hole of one attempt. It outlives the workers that it loses, and must be released.
type session struct {
	in            *Hole
	budget, spent time.Duration
	reach         time.Duration  // the CPU time that it took to get to the hole
	worker        *worker.Worker // nil until needed
	indexed       bool           // the search uses the library, so each worker needs its index
	place         holePlacer
	placed        placement // the proof last placed
}

// holePlacer is a placer that has yet to be told its hole.
type holePlacer func(*Hole, context.Context, *worker.Worker, []byte) (placement, error)

// Explore lends one of the file's goals to a strategy of the caller's, under the
// rules that the tactic lane works by, and returns the CPU time that it took.
func (f *File) Explore(ctx context.Context, task crdt.Task, budget time.Duration, strategy func(context.Context, prover.Hole) error) (time.Duration, error) {
	o, err := f.HoleOf(ctx, task, project.Goal{})
	if err != nil {
		return 0, err
	}
	if refusal := o.spot.refusal(); refusal != "" {
		return 0, errors.New(refusal)
	}
	s := &session{in: o, budget: budget, place: (*Hole).polish}
	defer s.release()
	err = strategy(ctx, s)
	return s.spent, err
}

type searchRequest struct {
	Hole       int               `json:"hole"`
	Path       prover.Path       `json:"path"`
	Question   prover.Question   `json:"question"`
	Tactic     string            `json:"tactic"`
	Heartbeats prover.Heartbeats `json:"heartbeats"`
}

func (s *session) Ask(ctx context.Context, at prover.Path, question prover.Question, answer any) error {
	request := searchRequest{Path: at, Question: question, Heartbeats: questionLimit}
	var err error
	if len(at) == 0 && question.Indexes() {
		request.Heartbeats = 0 // no limit
		if question == "index" {
			err, s.indexed = s.loadIndex(ctx), true
		}
		if err == nil {
			_, err = s.call(ctx, request, answer, placeLimits)
		}
	} else {
		err = s.spend(ctx, request, answer, s.budget-s.spent)
	}
	if _, failed := errors.AsType[*worker.LeanError](err); failed || worker.CutShort(err) {
		return nil
	}
	return err
}

func (s *session) loadIndex(ctx context.Context) error {
	if err := s.acquire(ctx); err != nil {
		return err
	}
	err := s.worker.LoadIndex(ctx, readLimits)
	if worker.CutShort(err) {
		s.release()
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
		outcome.Reliances[i].Proved = s.in.mayUse(reliance.Module, reliance.Declaration)
	}
	return outcome, nil
}

func (s *session) Place(ctx context.Context, source string) (prover.Review, error) {
	review, _, err := s.review(ctx, s.in, source)
	return review, err
}

func (s *session) Venture(ctx context.Context, source string) (prover.Review, error) {
	hasty := *s.in
	hasty.patience = s.patience(s.budget)
	review, spent, err := s.review(ctx, &hasty, source)
	if review.Objection != "" {
		// The time may have gone on the rest of a slow declaration, so leave enough to try the moves singly.
		s.spent += min(spent, s.budget/requestsPerBudget)
	}
	return review, err
}

func (s *session) review(ctx context.Context, o *Hole, source string) (review prover.Review, spent time.Duration, err error) {
	if err := s.acquire(ctx); err != nil {
		return review, 0, err
	}
	before := s.worker.Spent()
	s.placed, err = s.place(o, ctx, s.worker, []byte(source))
	spent = s.worker.Spent() - before
	if s.placed.verdict.Outcome != verify.Accept {
		review.Objection = s.placed.verdict.Reason
	}
	review.Source, review.Warns = s.placed.source, len(s.placed.warnings()) > 0
	if review.Objection != "" || review.Warns {
		s.release() // the search goes on, and the worker may have been killed
	}
	return review, spent, err
}

// patience bounds one request that heartbeats should end first.
func (s *session) patience(left time.Duration) sandbox.Limits {
	return cpuLimits(max(min(left, s.budget/requestsPerBudget), minPatience))
}

func cpuLimits(cpu time.Duration) sandbox.Limits {
	return sandbox.Limits{CPU: cpu, Wall: wallPerCPU * cpu}
}

// spend makes a request out of what is left of the budget.
func (s *session) spend(ctx context.Context, request searchRequest, reply any, left time.Duration) error {
	if left <= 0 {
		return prover.ErrBudget
	}
	limits := cpuLimits(left)
	if request.Heartbeats > 0 {
		limits = s.patience(left)
	}
	spent, err := s.call(ctx, request, reply, limits)
	s.spent += spent
	return err
}

func (s *session) call(ctx context.Context, request searchRequest, reply any, limits sandbox.Limits) (time.Duration, error) {
	if err := s.acquire(ctx); err != nil {
		return 0, err
	}
	request.Hole, request.Path = s.in.spot.Start, append(prover.Path{}, request.Path...)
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
	w, err := s.in.file.open(ctx, worker.Elaborator)
	if err != nil {
		return cmp.Or(ctx.Err(), errors.New("reach the hole in "+s.in.file.Path+": "+err.Error()))
	}
	s.worker, s.reach = w, s.reach+w.Spent()
	if s.indexed {
		return s.loadIndex(ctx)
	}
	return nil
}

func (s *session) release() {
	if s.worker != nil {
		s.worker.Release()
		s.worker = nil
	}
}
