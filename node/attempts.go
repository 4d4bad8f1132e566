package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
)

const (
	// failureLife is how long a failure stands before its author tries again.
	failureLife = 7 * 24 * time.Hour
	// lockedRest is how long to leave a goal that another local process holds.
	lockedRest = 2 * time.Second
)

// Effort is the time that this run's workers have spent on attempts.
type Effort struct {
	Attempts time.Duration `json:"attempt_ns"`
	// Duplicated is the part spent on goals that a peer took or proved meanwhile.
	Duplicated time.Duration `json:"duplicated_ns"`
}

func (b *batch) running() bool { return b.goals[0].attempt != nil }

func (n *Node) anyBatchWaiting(l *lane) bool {
	return slices.ContainsFunc(n.claims.batches, func(b *batch) bool { return b.lane == l && !b.running() })
}

// startAttempt starts on the next goal of a batch that has settled, claiming a
// batch first if the lane has room for one.
func (n *Node) startAttempt(l *lane) bool {
	for n.mayAttempt() {
		held := 0
		for _, b := range slices.Clone(n.claims.batches) {
			if b.lane != l {
				continue
			}
			if !b.running() {
				n.moveOn(b)
			}
			if len(b.goals) == 0 {
				continue
			}
			if held++; !b.running() && n.due(b.readyAt) && n.admit(b.goals[0]) {
				n.attempt(b.goals[0], l)
				return true
			}
		}
		if held >= n.room(l) || !n.claimBatch(l) {
			break
		}
	}
	return false
}

func (n *Node) attempt(g *goal, l *lane) {
	attempt := &job{
		Job:  Job{Kind: Attempt, Epoch: n.attemptEpoch(g), Lane: l.Name, Budget: l.budgetAt(g.route.stage), Pass: l.isPass(g.route.stage)},
		lane: l, class: classOf(g, l, n.failuresAt(g)), repeat: g.route.repeat,
	}
	attempt.MaySplit = l.Splits && !attempt.Pass && n.maySplit(g)
	if l.isModel() {
		attempt.Lessons = n.lessonsFor(g)
		n.logChoice(g, l)
	} else if !g.precedentFailed {
		attempt.Precedent = n.precedentFor(g)
	}
	g.attempt = n.start(g, attempt)
	l.running++
	n.queue.pace.started++
	if !attempt.Pass {
		n.notifyFrom(l.Name, NoticeAttempt, g.Task, "")
	}
}

// lessonsFor lists what failed attempts have said of a goal. Peers' lessons come
// after ours, so that no flood of them pushes ours out.
func (n *Node) lessonsFor(g *goal) []Lesson {
	const most = 8
	var ours, theirs []Lesson
	for _, failure := range slices.Backward(n.failuresAt(g)) {
		switch lesson := (Lesson{Lane: failure.Body.Lane, Text: n.lessonToShow(failure.Body.Lesson), Ours: failure.Author == n.self.key}); {
		case lesson.Text == "":
		case lesson.Ours:
			ours = append(ours, lesson)
		case !slices.Contains(theirs, lesson):
			theirs = append(theirs, lesson)
		}
	}
	all := append(ours, theirs...)
	return all[:min(len(all), most)]
}

// fence ends the standing of the attempt at a goal, if there is one. Whatever
// it still finds is kept only as late evidence.
func (n *Node) fence(g *goal, why string) {
	if g.attempt != nil && !g.attempt.fenced {
		g.attempt.fenced = true
		if !g.attempt.Pass {
			n.notify(NoticeFenced, g.Task, why)
		}
	}
	n.abandon(g)
}

func (e Attempted) apply(n *Node) {
	attempt := n.end(e.Job)
	if attempt == nil {
		return
	}
	g := attempt.goal
	g.attempt = nil
	n.account(attempt, e)
	if e.Outcome == NotFound && !attempt.cancelled && attempt.Precedent != (SourceRef{}) {
		g.precedentFailed = true
	}
	if attempt.Pass && e.Outcome == NotFound && !attempt.cancelled {
		n.miss(attempt)
		return
	}
	n.release(g)

	var proof *crdt.Record
	switch {
	case e.Outcome == Found:
		n.score(attempt, true)
		if attempt.Pass && !attempt.fenced {
			n.notifyFrom(attempt.Lane, NoticeAttempt, g.Task, "")
		}
		e.Engine = clipTo(e.Engine, crdt.MaxNameBytes) // a provider may have named it
		proof = n.announceOffer(attempt, e)
	case attempt.cancelled && e.Fault != route.Breach:
	case e.Outcome == NotFound:
		g.patience = nil
		n.score(attempt, false)
		n.announceFailure(attempt, e)
	default:
		n.setBack(attempt, e)
	}
	n.endLease(attempt, e.Outcome, proof)
}

// account enters the time that an attempt took.
func (n *Node) account(attempt *job, ended Attempted) {
	g := attempt.goal
	attempt.lane.running--
	attempt.lane.timeAttempt(attempt, ended)
	if attempt.lane.isModel() {
		return
	}
	n.jobs.effort.Attempts += ended.Spent
	if g.hold == solved || g.hold == peerClaimed || n.goals.merged[g.Task] {
		n.jobs.effort.Duplicated += ended.Spent
	}
	n.queue.attempted(ended.Spent)
	if g.batch != nil {
		g.batch.reached(g.File, ended.Reach)
	}
}

// setBack follows an attempt that did not run its course, which says nothing
// of the goal and so leaves no record.
func (n *Node) setBack(attempt *job, ended Attempted) {
	g := attempt.goal
	n.claims.shrunk = true
	switch {
	case ended.Outcome == Locked:
		g.rest.until = n.now.Add(lockedRest)
	case ended.Outcome == Unsuited:
		if g.route.unsuited == nil {
			g.route.unsuited = map[*lane]bool{}
		}
		g.route.unsuited[attempt.lane] = true
		n.tellNoProof(attempt, clip(ended.Lesson))
	case ended.Fault != 0:
		if ended.Fault != route.Quota { // lest one goal that breaks the lane keep all others from it
			g.route.faults++
		}
		n.restLane(attempt.lane, ended)
	default:
		if g.rest = g.rest.after(n.now); g.rest.setbacks == maxSetbacks {
			n.notify(NoticeWarning, g.Task, "set aside, because its attempts keep breaking down: "+ended.Lesson)
		}
	}
}

func (n *Node) announceFailure(attempt *job, ended Attempted) {
	failure := crdt.Failure{
		Subject: attempt.Goal, Lane: attempt.Lane, Budget: attempt.Budget,
		Lesson: n.lessonToPublish(attempt.goal, ended.Lesson), Header: attempt.header, Lemmas: attempt.lemmas, Wants: n.wanted(attempt, ended.Wants),
	}
	failure.Related = n.related(attempt, failure.Wants, ended.Related)
	n.publishAbout(attempt.goal, failure, n.now.Add(failureLife))
	if !n.announceSketch(attempt, ended) { // a goal that is split has not failed
		n.tellNoProof(attempt, n.lessonToShow(failure.Lesson))
	}
}

// tellNoProof calls a goal failed only when no other lane of ours will try it.
func (n *Node) tellNoProof(attempt *job, lesson string) {
	g, kind := attempt.goal, NoticeFailed
	g.tried = true
	if next, _ := n.pick(g, n.prospectsOf(g)); next != nil && next != attempt.lane {
		kind = NoticeEscalated
	}
	n.notifyFrom(attempt.Lane, kind, g.Task, lesson)
}
