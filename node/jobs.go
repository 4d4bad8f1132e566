package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
)

// maxFetches bounds the blob downloads under way.
const maxFetches = 16

// job is a Job that the driver has not yet answered.
type job struct {
	Job
	goal      *goal
	context   crdt.Hash   // the goal's, when the job started
	header    crdt.Hash   // likewise
	lemmas    crdt.Hash   // likewise
	offer     signedOffer // what a check is of
	cancelled bool
	fenced    bool // an attempt whose epoch no longer stands

	// For an attempt.
	lane   *lane
	class  route.Class
	repeat bool // of a peer's failure
}

type jobTable struct {
	running                    []*job
	lastID                     JobID
	workers, fetching, calling int // how many of the running jobs take a worker, fetch, and call a model
	effort                     Effort
}

// dispatch keeps the workers busy: with checks that others wait for, then
// attempts, and when there is nothing to prove, with the remaining checks.
func (n *Node) dispatch() {
	if n.life.stopping || n.config.Workers == 0 {
		return
	}
	// A paused node still fetches, so that a proof outlives its author.
	for n.jobs.fetching < maxFetches && n.queue.wanted[fetches] > 0 && n.roomToFetch() && n.startCheck(fetches) {
	}
	for n.jobs.workers < n.limits.workers && n.startWork() {
	}
	for _, l := range n.lanes.models() {
		for l.running < n.room(l) && n.startAttempt(l) {
		}
	}
}

func (n *Node) startWork() bool {
	if !n.queue.owesAttempts() && n.startCheck(urgent) {
		return true
	}
	tactics := n.lanes.workers()
	return n.startAttempt(tactics) || n.startCheck(urgent) || !n.anyBatchWaiting(tactics) && n.startCheck(leisurely)
}

func (n *Node) start(g *goal, started *job) *job {
	n.jobs.lastID++
	started.ID, started.Goal, started.goal = n.jobs.lastID, g.Subject, g
	started.context, started.header, started.lemmas = g.Context, g.Header, g.Lemmas
	started.Ancestry = g.ancestry()
	n.jobs.running = append(n.jobs.running, started)
	*n.jobs.counter(started)++
	n.out.Start = append(n.out.Start, started.Job)
	return started
}

// end takes an answered job off the books. It returns nil if there is no such job.
func (n *Node) end(id JobID) *job {
	at := slices.IndexFunc(n.jobs.running, func(j *job) bool { return j.ID == id })
	if at < 0 {
		return nil
	}
	ended := n.jobs.running[at]
	n.jobs.running = slices.Delete(n.jobs.running, at, at+1)
	*n.jobs.counter(ended)--
	n.markStale(ended.goal)
	return ended
}

func (t *jobTable) counter(j *job) *int {
	switch {
	case j.Kind == Fetch:
		return &t.fetching
	case j.lane != nil && j.lane.isModel():
		return &t.calling
	}
	return &t.workers
}

// cancel asks the driver to stop a job, if there is one. It keeps its worker
// until the driver answers.
func (n *Node) cancel(j *job) {
	if j != nil && !j.cancelled {
		j.cancelled = true
		n.out.Cancel = append(n.out.Cancel, j.ID)
	}
}
