package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/goallock"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/internal/repair"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// jobs is the slow work under way for the node.
type jobs struct {
	running sync.WaitGroup
	mutex   sync.Mutex
	cancels map[node.JobID]context.CancelFunc
	deep    map[node.JobID]*gate // shut while that attempt is suspended

	unlockable sync.Once // has been said of the goal locks
}

func (d *Daemon) performJobs(ctx context.Context, effects node.Effects) {
	d.jobs.mutex.Lock()
	defer d.jobs.mutex.Unlock()
	if d.jobs.cancels == nil {
		d.jobs.cancels, d.jobs.deep = map[node.JobID]context.CancelFunc{}, map[node.JobID]*gate{}
	}
	for id, turn := range d.jobs.deep {
		if resumes := slices.Contains(effects.Resume, id); resumes || slices.Contains(effects.Suspend, id) {
			turn.set(resumes)
		}
	}
	for _, job := range effects.Start {
		jobCtx, cancel := context.WithCancel(ctx)
		d.jobs.cancels[job.ID] = cancel
		jobCtx = d.paced(jobCtx, job)
		d.jobs.running.Go(func() {
			defer cancel()
			d.enqueue(d.work(jobCtx, job))
			d.jobs.mutex.Lock()
			defer d.jobs.mutex.Unlock()
			delete(d.jobs.cancels, job.ID)
			delete(d.jobs.deep, job.ID)
		})
	}
	for _, id := range effects.Cancel {
		if cancel := d.jobs.cancels[id]; cancel != nil {
			cancel()
		}
	}
}

// paced returns the context for a job, whose searches in Go rest whenever the donor's caps suspend Lean. A deep attempt
// also rests while the node has suspended it, and keeps no other work from a Lean process. Call it with d.jobs locked.
func (d *Daemon) paced(ctx context.Context, job node.Job) context.Context {
	if !job.IsDeep() {
		return prover.WithPace(ctx, d.supervisor.Await)
	}
	turn := &gate{}
	d.jobs.deep[job.ID] = turn
	wait := func(ctx context.Context) error { return cmp.Or(turn.await(ctx), d.supervisor.Await(ctx)) }
	return prover.WithPace(worker.Spare(ctx), func(ctx context.Context) error { return worker.Rest(ctx, wait) })
}

// borrowWorker has deep attempts make room for work with Lean that the node does not count as a job. It does not wait for them.
func (d *Daemon) borrowWorker() (giveBack func()) {
	d.post(node.WorkerBorrowed{})
	return func() { d.post(node.WorkerReturned{}) }
}

// work does a job, and returns its answer.
func (d *Daemon) work(ctx context.Context, job node.Job) input {
	if job.Kind == node.Attempt {
		return d.attempt(ctx, job)
	}
	return d.examine(ctx, job)
}

func (d *Daemon) attempt(ctx context.Context, job node.Job) input {
	release, err := d.lockGoal(job)
	if errors.Is(err, goallock.ErrHeld) {
		return input{event: node.Attempted{Job: job.ID, Outcome: node.Locked}}
	}
	defer release()

	found, err := d.runLane(ctx, job)
	if err == nil {
		ended, blobs := finished(job.ID, found)
		return input{event: ended, blobs: blobs}
	}
	ended := node.Attempted{Job: job.ID, Result: found}
	if errors.Is(err, errPaused) { // which is no fault of the lane's or the goal's
		ended.Outcome = node.Locked
		return input{event: ended}
	}
	ended.Outcome, ended.Lesson = node.Outage, err.Error()
	if fault, ok := errors.AsType[*route.Error](err); ok {
		ended.Fault, ended.RetryAfter = fault.Fault, fault.RetryAfter
	} else if errors.Is(err, route.ErrUnsuited) {
		ended.Outcome = node.Unsuited
	}
	return input{event: ended}
}

// runLane opens the job's hole, and has its lane work on it.
func (d *Daemon) runLane(ctx context.Context, job node.Job) (node.Result, error) {
	hole, err := d.hole(ctx, job)
	if unusable, ok := errors.AsType[project.UnusableError](err); ok && job.Lane == node.Tactics {
		return node.Result{Lesson: strings.Join(strings.Fields(unusable.Reason), " ")}, nil
	}
	if err != nil {
		return node.Result{}, err
	}
	setting := crdt.Sum(slices.Concat([]byte(job.Goal.Task), job.Goal.Binding[:], job.Context[:], job.Header[:], job.Lemmas[:]))
	p := prover.Prover{Hole: d.history.Resume(hole, setting), MaySplit: job.MaySplit, Seed: job.Seed, Hints: job.Hints}
	if job.Lane != node.Tactics {
		job.Lessons = append(d.failures.lessons(job.Goal), job.Lessons...)
		return d.models.attempt(ctx, job, p)
	}
	if reused, ok := d.reuse(ctx, job.Precedent, p); ok {
		return reused, nil
	}
	if job.IsDeep() && hole.Broken() == nil {
		return p.Deepen(ctx, job.Budget)
	}
	result, err := repair.Search(ctx, p, job.Budget)
	if result.Kind == node.NoResult && err == nil && !job.Pass && hole.Unfillable() == "" {
		result.Related = hole.Related(ctx)
		d.failures.Note(job.Goal, result)
		return d.reduce(ctx, job, hole, result)
	}
	return result, err
}

// reduce looks for a proof from open lemmas, after a search that found none without them.
func (d *Daemon) reduce(ctx context.Context, job node.Job, hole project.Hole, failed node.Result) (node.Result, error) {
	if len(job.Ancestry) > 0 || hole.Broken() != nil { // a part has no reduction, and a broken proof is worth more than one
		return failed, nil
	}
	goal, err := d.goalOf(ctx, job)
	if err != nil {
		return failed, err
	}
	mayAssume := func(lemma crdt.Subject) bool {
		may, _ := ask(ctx, d, func(n *node.Node) bool { return n.MayAssume(job.Goal.Task, lemma) }) // if the job is over, no
		return may
	}
	result, err := prover.Reducer{Project: d.project, Goal: goal, MayAssume: mayAssume}.After(ctx, failed, job.Budget)
	result.Learned = failed.Learned
	return result, err
}

// reuse tries a job's precedent, if it has one. Whatever keeps that from working only leaves the goal to the search.
func (d *Daemon) reuse(ctx context.Context, precedent node.SourceRef, p prover.Prover) (found node.Result, ok bool) {
	if precedent == (node.SourceRef{}) {
		return found, false
	}
	source, err := d.store.Blob(precedent.Source)
	if err == nil {
		found, err = p.Offer(ctx, source, 0)
	}
	found.Engine = precedent.Engine
	return found, err == nil && found.Kind == node.ResultProof
}

// lockGoal keeps other provers on this machine off an attempt's goal, unless the attempt is deep. Its only error is
// goallock.ErrHeld.
func (d *Daemon) lockGoal(job node.Job) (release func(), err error) {
	if job.IsDeep() {
		return func() {}, nil
	}
	locks, err := d.repo.Locks(cmp.Or(d.mesh.id, d.repo.Root))
	if err == nil {
		release, err = locks.Take(job.Goal)
	}
	if err == nil || errors.Is(err, goallock.ErrHeld) {
		return release, err
	}
	d.jobs.unlockable.Do(func() {
		d.warn(fmt.Sprintf("goals cannot be locked, so provers on this machine may repeat each other's work: %v; set UNSORRY_GOAL_LOCK_DIR", err))
	})
	return func() {}, nil
}
