package lake

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// Heartbeats bound a request. One that ignores them is cancelled after this
	// part of the budget, but never in less than minRequestTime: a worker that is
	// lost has to read its file again.
	requestsPerBudget = 2
	minRequestTime    = 500 * time.Millisecond
	// A process that takes this many times its CPU limit by the clock is asleep.
	wallPerCPU = 120
	// questionLimit is ample for any question about one goal.
	questionLimit project.Heartbeats = 20_000
)

// session implements project.Session. It outlives the workers that it loses.
type session struct {
	in            *Hole
	budget, spent time.Duration
	reach         time.Duration  // the CPU time that it took to get to the hole
	worker        *worker.Worker // nil until needed
	indexed       bool           // the search uses the library, so each worker needs its index
	negated       bool           // the goal is the hole's negation
	only          *int           // if set, the goal is just this one of the hole's cases
}

// Explore implements project.Hole.
func (o *Hole) Explore(budget time.Duration) project.Session { return &session{in: o, budget: budget} }

// Cases implements project.Hole.
func (o *Hole) Cases() int { return max(o.info.Cases, 1) }

// ExploreCase implements project.Hole.
func (o *Hole) ExploreCase(index int, budget time.Duration) project.Session {
	return &session{in: o, budget: budget, only: &index}
}

// ExploreNegation implements project.Hole.
func (o *Hole) ExploreNegation(budget time.Duration) project.Session {
	return &session{in: o.negation(), budget: budget, negated: true}
}

func (s *session) Allow(more time.Duration) { s.budget = s.spent + more }

func (s *session) Close() (spent, reach time.Duration) {
	s.release()
	return s.spent, s.reach
}

func (s *session) Charge(spent time.Duration) error {
	s.spent += spent
	if s.spent >= s.budget {
		return project.ErrBudget
	}
	return nil
}

type searchRequest struct {
	Hole       int                `json:"hole"`
	Case       *int               `json:"case"`
	Path       project.Path       `json:"path"`
	Question   project.Question   `json:"question"`
	Tactic     string             `json:"tactic"`
	Heartbeats project.Heartbeats `json:"heartbeats"`
	Preferred  []string           `json:"preferred"` // the lemmas to rank first
}

func (s *session) Ask(ctx context.Context, at project.Path, question project.Question, answer any) error {
	request := searchRequest{Path: at, Question: question, Heartbeats: questionLimit, Preferred: s.in.planned().Uses}
	var err error
	if len(at) == 0 && (question == project.AskState || question == project.AskIndex) {
		request.Heartbeats = 0 // no limit
		if question == project.AskIndex {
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

func (s *session) Try(ctx context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	left := s.budget - s.spent
	if trial.Tidying {
		left = s.budget
	}
	var outcome project.Outcome
	err := s.spend(ctx, searchRequest{Path: at, Question: "try", Tactic: trial.Tactic, Heartbeats: trial.Limit}, &outcome, left)
	_, failed := errors.AsType[*worker.LeanError](err)
	switch {
	case failed:
		return project.Outcome{Status: project.Failed}, nil
	case worker.CutShort(err) && outcome.Status != project.Closed:
		return project.Outcome{Status: project.Runaway}, nil
	case err != nil && !worker.CutShort(err):
		return project.Outcome{}, err
	}
	for i, reliance := range outcome.Reliances {
		lemma, usable := s.in.lemmas.find(reliance.Task())
		outcome.Reliances[i].IsGoal, outcome.Reliances[i].Proved = usable, usable && s.in.proved != nil && s.in.proved(lemma.subject)
	}
	return outcome, nil
}

func (s *session) Place(ctx context.Context, source string) (project.Placed, error) {
	placed, _, err := s.place(ctx, s.in, source)
	return placed, err
}

func (s *session) PlaceUntried(ctx context.Context, source string) (project.Placed, error) {
	limited := *s.in
	limited.limits = s.requestLimits(s.budget)
	placed, spent, err := s.place(ctx, &limited, source)
	if placed.Objection != "" {
		// The time may have gone on the rest of a slow declaration, so leave enough to try the moves singly.
		s.spent += min(spent, s.budget/requestsPerBudget)
	}
	return placed, err
}

func (s *session) place(ctx context.Context, o *Hole, source string) (placed project.Placed, spent time.Duration, err error) {
	if s.only != nil {
		return s.acceptCase(ctx, source)
	}
	if err := s.acquire(ctx); err != nil {
		return placed, 0, err
	}
	place, kind, before := o.polishOwn, node.ResultProof, s.worker.Spent()
	if s.negated {
		place, kind = o.refute, node.ResultRefutation
	}
	p, err := place(ctx, s.worker, []byte(source))
	placed, spent = project.Placed{Result: p.result(kind), Warns: len(p.warnings()) > 0}, s.worker.Spent()-before
	if p.verdict.Outcome != verify.Accept {
		placed.Objection = p.verdict.Reason
	}
	if placed.Objection != "" || placed.Warns {
		s.release() // the search goes on, and the worker may have been killed
	}
	return placed, spent, err
}

// requestLimits bounds one request that heartbeats should end first.
func (s *session) requestLimits(left time.Duration) sandbox.Limits {
	return cpuLimits(max(min(left, s.budget/requestsPerBudget), minRequestTime))
}

func cpuLimits(cpu time.Duration) sandbox.Limits {
	return sandbox.Limits{CPU: cpu, Wall: wallPerCPU * cpu}
}

// spend makes a request out of what is left of the budget.
func (s *session) spend(ctx context.Context, request searchRequest, reply any, left time.Duration) error {
	if left <= 0 {
		return project.ErrBudget
	}
	limits := cpuLimits(left)
	if request.Heartbeats > 0 {
		limits = s.requestLimits(left)
	}
	spent, err := s.call(ctx, request, reply, limits)
	s.spent += spent
	return err
}

func (s *session) call(ctx context.Context, request searchRequest, reply any, limits sandbox.Limits) (time.Duration, error) {
	if err := s.acquire(ctx); err != nil {
		return 0, err
	}
	request.Hole, request.Case, request.Path = s.in.info.Start, s.only, append(project.Path{}, request.Path...)
	spent, err := s.worker.Call(ctx, worker.OpSearch, request, reply, limits)
	// Opening the file again would lose every state, so a worker that heeded the cancellation is kept.
	if outcome, tried := reply.(*project.Outcome); worker.CutShort(err) && (!tried || outcome.Status == "") {
		s.release()
	}
	return spent, err
}

// acquire borrows a worker if the session has none. It wraps no error, so that a file that will not open is not taken for a tactic that failed.
func (s *session) acquire(ctx context.Context) error {
	if s.worker != nil && !s.worker.Wanted(s.release) {
		return nil
	}
	s.release()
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

// acceptCase only runs the proof of one case, which cannot be placed without those of the others.
func (s *session) acceptCase(ctx context.Context, source string) (placed project.Placed, spent time.Duration, err error) {
	const leansDefault project.Heartbeats = 200_000
	outcome, err := s.Try(ctx, nil, project.Trial{Tactic: source, Limit: leansDefault, Tidying: true})
	if outcome.Status != project.Closed {
		return project.Placed{Objection: "it does not close its case"}, 0, err
	}
	return project.Placed{Result: node.Result{Kind: node.ResultProof, Source: []byte(source)}}, 0, nil
}
