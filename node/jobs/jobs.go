// Package jobs tracks the slow work that the node has asked its driver for, and how much the donor allows.
package jobs

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
)

// Job is one that the driver has not yet answered.
type Job struct {
	step.Job
	Target    *goals.Goal
	Cancelled bool

	// For an attempt.
	Route  goals.Route
	Class  route.Class
	Fenced bool // it has lost its claim or lease, so its result is kept only as late evidence
	// SuspendedAt is when a deep attempt gave way to other work, or Never while it runs.
	SuspendedAt crdt.Time

	// For the other kinds.
	Offer      goals.Offer
	Assumed    []crdt.Task   // those of its Uses that had no proof when it started
	PartsLane  string        // what an assembled proof is credited to
	PartsSpent time.Duration // and what its sketch and parts took
}

// Suspended reports whether the job rests while other work has its worker.
func (j *Job) Suspended() bool { return j.SuspendedAt != step.Never }

// Effort is the time that this run's workers have spent on attempts.
type Effort struct {
	Attempts time.Duration `json:"attempt_ns"`
	// Duplicated is the part spent on goals that a peer took or proved meanwhile.
	Duplicated time.Duration `json:"duplicated_ns"`
}

// Table is the running jobs.
type Table struct {
	env   *step.Env
	goals *goals.Table

	Running        []*Job
	LastID         step.JobID
	Busy, Fetching int // how many of them take a worker, and how many fetch; the rest call a model, or are deep
	Borrowed       int // workers that serve callers' requests, or try models' answers
	Effort         Effort

	Workers  int      // that the node has
	Allowed  int      // of those, by the donor's caps
	Reasons  []string // why not more
	PausedAt crdt.Time
	Stopping bool // no more jobs start
}

// NewTable returns a table with no jobs.
func NewTable(env *step.Env, table *goals.Table, workers int) *Table {
	return &Table{env: env, goals: table, Workers: workers, Allowed: workers}
}

// Limit sets how many workers may run, and returns whether that paused or resumed the node.
func (t *Table) Limit(workers int, reasons []string) (toggled bool) {
	workers = min(workers, t.Workers)
	toggled = (workers == 0) != (t.Allowed == 0)
	if toggled {
		t.PausedAt = t.env.Now
	}
	t.Allowed, t.Reasons = workers, reasons
	return toggled
}

// Start asks the driver for a job. A goal has at most one attempt and one other job at a time, besides deep attempts.
func (t *Table) Start(g *goals.Goal, job *Job) {
	t.LastID++
	job.ID, job.Goal, job.Target, job.Ancestry = t.LastID, g.Subject, g, g.Ancestry()
	job.Context, job.Header, job.Lemmas = g.Context, g.Header, g.Lemmas
	t.Running = append(t.Running, job)
	t.count(job, 1)
	t.env.Out.Start = append(t.env.Out.Start, job.Job)
}

// End removes a job that has been answered, and has its goal reviewed. It returns nil if there is no such job.
func (t *Table) End(id step.JobID) *Job {
	at := slices.IndexFunc(t.Running, func(job *Job) bool { return job.ID == id })
	if at < 0 {
		return nil
	}
	ended := t.Running[at]
	t.Running = slices.Delete(t.Running, at, at+1)
	t.count(ended, -1)
	t.goals.MarkStale(ended.Target)
	return ended
}

func (t *Table) count(job *Job, by int) {
	if job.IsDeep() {
		return
	}
	if job.Kind == step.Attempt {
		job.Target.Attempting = by > 0
	} else {
		job.Target.Checking = by > 0
	}
	if job.Kind == step.Fetch {
		t.Fetching += by
	} else if job.Route.Queue == nil || job.Route.Queue.Index == 0 {
		t.Busy += by
	}
}

// AttemptAt returns the attempt at a goal, or nil.
func (t *Table) AttemptAt(g *goals.Goal) *Job { return t.find(g, g.Attempting, true) }

// CheckOf returns the goal's other job, or nil.
func (t *Table) CheckOf(g *goals.Goal) *Job { return t.find(g, g.Checking, false) }

func (t *Table) find(g *goals.Goal, exists, attempt bool) *Job {
	if !exists {
		return nil
	}
	return t.Running[slices.IndexFunc(t.Running, func(job *Job) bool { return job.Target == g && !job.IsDeep() && (job.Kind == step.Attempt) == attempt })]
}

// Cancel asks the driver to stop jobs, skipping any that is nil. Each keeps its worker until it is answered.
func (t *Table) Cancel(jobs ...*Job) {
	for _, job := range jobs {
		if job != nil && !job.Cancelled {
			job.Cancelled = true
			t.env.Out.Cancel = append(t.env.Out.Cancel, job.ID)
		}
	}
}

// AddEffort counts the time that a worker spent on an attempt at a goal.
func (t *Table) AddEffort(g *goals.Goal, spent time.Duration) {
	t.Effort.Attempts += spent
	if g.Readiness == goals.HasProof || g.Readiness == goals.PeerClaimed || t.goals.Merged[g.Task] {
		t.Effort.Duplicated += spent
	}
}
