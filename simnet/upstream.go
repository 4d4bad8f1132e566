package simnet

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// As on unsorry: a pull request passes its checks, and a job that runs every
// quarter of an hour then merges it.
const (
	checksTake  = 5 * time.Minute
	mergePeriod = 15 * time.Minute
)

// mergeQueue is upstream's merge queue, to which every node submits at once.
//
// It is all that the rank and shard policies have to go by, so it tells them
// as much as unsorry could: they skip a goal from the instant that its pull
// request opens, and each failure merges too, which moves its goal behind all
// that have not failed. The mesh learns only of merges.
type mergeQueue struct {
	off     bool
	opened  map[crdt.Task]bool // goals that have had a proof's pull request
	waiting []pullRequest
}

type pullRequest struct {
	subject crdt.Subject
	proof   bool // or else the record of a failure
	ready   time.Duration
}

func upstreamFeature() feature {
	return feature{
		verbs: []verb{{"merge-queue on|off", func(ws *words) func(*world) {
			off := ws.oneOf("on", "off") == "off"
			return func(w *world) { part[mergeQueue](w).off = off }
		}}},
		mix: func(x *mixer) { x.line("merge-queue %s", pick(x, "on", "off", "off")) },
		stepped: func(w *world, m *machine, _ []node.Event, effects *node.Effects) {
			for _, notice := range effects.Notices {
				if proof := notice.Event == node.NoticeProved; proof || notice.Event == node.NoticeFailed && w.baseline() {
					part[mergeQueue](w).submit(w, m, notice.Goal, proof)
				}
			}
		},
	}
}

// baseline reports whether the nodes work without a mesh.
func (w *world) baseline() bool { return w.scenario.Policy != Mesh }

func (q *mergeQueue) submit(w *world, m *machine, task crdt.Task, proof bool) {
	if q.off {
		return
	}
	if len(q.waiting) == 0 {
		w.after(mergePeriod-w.now%mergePeriod, func() { q.run(w) })
	}
	q.waiting = append(q.waiting, pullRequest{m.belief.subject(task), proof, w.now + checksTake})
	if !proof || !w.baseline() || q.opened[task] {
		return
	}
	if q.opened == nil {
		q.opened = map[crdt.Task]bool{}
	}
	q.opened[task] = true
	// An agent looks for open pull requests when it picks a goal, not while it works on one.
	for _, other := range w.honest() {
		if !slices.ContainsFunc(other.jobs, func(j *job) bool { return j.Goal.Task == task }) {
			other.after(0, node.GoalsMerged{Tasks: []crdt.Task{task}})
		}
	}
}

func (q *mergeQueue) run(w *world) {
	for len(q.waiting) > 0 && q.waiting[0].ready <= w.now {
		request := q.waiting[0]
		q.waiting = q.waiting[1:]
		switch g := w.pool.byTask[request.subject.Task]; {
		case g == nil || g.Subject != request.subject: // it no longer builds
		case request.proof:
			w.pool.merge(g)
		case g.Band == 0:
			g.Band = 1
			w.pool.touch(g)
		}
	}
	if len(q.waiting) > 0 {
		w.after(mergePeriod, func() { q.run(w) })
	}
}
