package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

const memoryLimit = 8 << 30

// The requests of Lean's Qedmesh.Check, and its answer to each.
type (
	fileRequest struct {
		Source  worker.Source `json:"source"`
		Theorem string        `json:"theorem"`
	}
	proofRequest struct {
		fileRequest
		GoalText string `json:"goalText"`
		Inert    bool   `json:"inert"`
	}
	exportRequest struct {
		Goal     []byte `json:"goal"`
		Abridged bool   `json:"abridged"`
	}
	outcome struct {
		Certificate []byte `json:"certificate"`
		Problem     string `json:"problem"`
		Limit       bool   `json:"limit"`
		Unfinished  bool   `json:"unfinished"` // the theorem's statement rests on a sorry
	}
)

// certifiedGoal is what an elaborator made of a goal's file.
type certifiedGoal struct {
	outcome
	usedTemp bool
}

// errNeedsTemp means that the goal's commands turned out to make temporary files, which the proof's worker could not.
var errNeedsTemp = errors.New("the goal needs a folder for temporary files")

// elaboration is a request whose goal is certified, and whose proof a worker holds.
type elaboration struct {
	imports    worker.Imports
	goal       []byte
	quarantine *worker.Worker
	clock      clock
}

// elaborate elaborates a request's two files in parallel, and calls use with the result.
func (c *Checker) elaborate(ctx context.Context, request Request, use func(*elaboration) error) error {
	if err := request.validate(); err != nil {
		return err
	}
	imports, err := c.importsOf(ctx, request.Goal)
	if err != nil {
		return err
	}
	imports.Temp = worker.MentionsTemp(request.Goal.Text)
	err = c.elaborateWith(ctx, imports, request, use)
	if errors.Is(err, errNeedsTemp) {
		imports.Temp = true
		return c.elaborateWith(ctx, imports, request, use)
	}
	return err
}

func (c *Checker) elaborateWith(ctx context.Context, imports worker.Imports, request Request, use func(*elaboration) error) (err error) {
	goal := fileRequest{imports.Setup.Source(request.Goal.Path, request.Goal.Text), request.Theorem}
	proof := fileRequest{imports.Setup.Source(request.Proof.Path, request.Proof.Text), request.Theorem}
	e := &elaboration{imports: imports, clock: clock{path: request.Proof.Path, timeout: c.timeout}}

	goalClock := clock{path: request.Goal.Path, timeout: c.timeout}
	goalSide, unlessGoalFails := errgroup.WithContext(ctx)
	var certified certifiedGoal
	var proved outcome
	goalSide.Go(func() (err error) {
		certified, err = c.certifyGoal(ctx, imports, goal, &goalClock)
		return err
	})
	e.quarantine, err = c.quarantineFor(ctx, imports, request.Proof)
	if err == nil {
		defer e.quarantine.Release()
		proved, err = e.ask(unlessGoalFails, worker.OpCheckProof, proofRequest{proof, goal.Source.Text, !c.runAnything})
	}
	err = cmp.Or(goalSide.Wait(), err)
	switch {
	case err != nil && certified.usedTemp && !imports.Temp && strings.Contains(err.Error(), "permission denied"):
		return errNeedsTemp
	case err != nil:
		return err
	case certified.Unfinished && proved.Unfinished:
		return fault.Usagef("the goal is at fault: its statement rests on another sorry, which %s leaves open: fill that in too", request.Proof.Path)
	}
	e.goal, e.clock.spent = certified.Certificate, max(e.clock.spent, goalClock.spent)
	return use(e)
}

func (c *Checker) certifyGoal(ctx context.Context, imports worker.Imports, goal fileRequest, clock *clock) (certifiedGoal, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", goal.Source.Path, goal.Theorem, goal.Source.Text))
	if certified, known := c.goals.Get(key); known {
		return certified, nil
	}
	c.goalSlots <- struct{}{}
	defer func() { <-c.goalSlots }()
	w, err := c.workers.Acquire(ctx, worker.Elaborator, imports, "")
	if err != nil {
		return certifiedGoal{}, err
	}
	defer w.Release()
	result, err := clock.call(ctx, w, worker.OpCheckGoal, goal)
	if err != nil {
		return certifiedGoal{}, err
	}
	if result.Problem != "" {
		return certifiedGoal{}, fault.Usagef("the goal is at fault: %s", result.Problem)
	}
	certified := certifiedGoal{result, w.UsedTemp()}
	c.goals.Add(key, certified)
	return certified, nil
}

// quarantineFor lends a worker with the proof's imports, which must be among the goal's.
func (c *Checker) quarantineFor(ctx context.Context, imports worker.Imports, proof File) (*worker.Worker, error) {
	header := worker.ParseHeader(proof.Text)
	for _, wanted := range header.Imports {
		if !slices.ContainsFunc(imports.Header.Imports, func(i worker.Import) bool { return i.Module == wanted.Module }) {
			return nil, earlyVerdict{verify.Reject, fmt.Sprintf("the proof imports %.200s, and the goal does not", wanted.Module)}
		}
	}
	imports.Header = header
	w, err := c.workers.Acquire(ctx, worker.Quarantine, imports, "")
	return w, rejectOnLeanError(err)
}

// ask puts a request about the proof to its worker.
func (e *elaboration) ask(ctx context.Context, op worker.Op, body any) (outcome, error) {
	result, err := e.clock.call(ctx, e.quarantine, op, body)
	switch {
	case err != nil:
		return result, rejectOnLeanError(err)
	case worker.Stale(result.Problem):
		e.quarantine.Kill()
		return result, earlyVerdict{verify.Undecided, "Lean lost a lemma of its own, so try again: " + result.Problem}
	case result.Problem != "":
		return result, earlyVerdict{verify.Reject, result.Problem}
	}
	return result, nil
}

// rejectOnLeanError turns what Lean has against a proof into its rejection.
func rejectOnLeanError(err error) error {
	if failure, ok := errors.AsType[*worker.LeanError](err); ok {
		return earlyVerdict{verify.Reject, failure.Message}
	}
	return err
}

func (e *elaboration) export(ctx context.Context, abridged bool) ([]byte, error) {
	result, err := e.ask(ctx, worker.OpCheckExport, exportRequest{e.goal, abridged})
	return result.Certificate, err
}

// noteAccepted tells the worker that the proof was accepted, so that it can abridge later certificates. If that fails, they
// are only longer.
func (e *elaboration) noteAccepted(ctx context.Context) {
	_, _ = e.ask(ctx, worker.OpCheckAccepted, nil)
}

// clock shares a timeout among the requests about one file.
type clock struct {
	path           string
	timeout, spent time.Duration
}

func (c *clock) limits() sandbox.Limits {
	return sandbox.Limits{Wall: max((c.timeout - c.spent).Round(time.Millisecond), time.Millisecond), Memory: memoryLimit}
}

func (c *clock) call(ctx context.Context, w *worker.Worker, op worker.Op, body any) (result outcome, err error) {
	start := time.Now()
	_, err = w.Call(ctx, op, body, &result, c.limits())
	c.spent += time.Since(start)
	switch {
	case errors.Is(err, sandbox.ErrWallTime):
		err = earlyVerdict{verify.Undecided, fmt.Sprintf("%s takes more than %v: raise --timeout", c.path, c.timeout)}
	case err == nil && result.Limit:
		err = earlyVerdict{verify.Undecided, result.Problem}
	}
	return result, err
}
