// Package deep gives the workers that would be idle deep attempts: long searches of failed goals by tactics.
// A goal's deep attempts are numbered across the mesh. That number is an attempt's seed, and sets its budget.
// They claim nothing, and give way to all other work.
package deep

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
)

const (
	// quietTime is how long a worker is left idle first, since more work often follows.
	quietTime = 15 * time.Second
	// longestSuspension is how long an attempt waits for its worker before it is cancelled.
	longestSuspension = time.Minute
	// An attempt's record lives so long while it runs, and then so long after it has ended.
	runningLife, endedLife = 10 * time.Minute, 7 * 24 * time.Hour
	// An attempt gives way to a rival with its seed only so soon after its start, and only so often in a row.
	rivalryTime, maxDefeats = 20 * time.Second, 4
)

// Planner decides which deep attempts run.
type Planner struct {
	env    *step.Env
	roster *peers.Roster
	store  *records.Store
	jobs   *jobs.Table
	offers *offers.Resolver
	router *lanes.Router
	lane   lanes.Config

	failed  map[*goals.Goal]int       // those that have failed and are still open, with how many deep attempts in a row broke down
	next    map[*goals.Goal]crdt.Seed // of those that may have an attempt now
	running []*attempt                // oldest first

	credit    time.Duration // what is left of the lane's patience
	notBefore crdt.Time
	defeats   int
}

// attempt is a deep attempt under way.
type attempt struct {
	*jobs.Job
	announced *crdt.Record // its first
	renewAt   crdt.Time
}

// New returns a planner for the tactic lane.
func New(env *step.Env, roster *peers.Roster, store *records.Store, running *jobs.Table, resolver *offers.Resolver, router *lanes.Router, lane lanes.Config) *Planner {
	return &Planner{
		env: env, roster: roster, store: store, jobs: running, offers: resolver, router: router, lane: lane,
		failed: map[*goals.Goal]int{}, next: map[*goals.Goal]crdt.Seed{}, credit: lane.Patience,
	}
}

// Review brings the plan up to date with a goal's readiness and its records.
func (p *Planner) Review(g *goals.Goal) {
	if p.lane.Patience == 0 {
		return
	}
	wasEmpty := len(p.next) == 0
	delete(p.next, g)
	hasFailed := g.Readiness == goals.FailedHere || g.Readiness == goals.PeerFailed
	suits := !g.Gone && !g.Strict && g.Reduction == nil && !slices.Contains(needless, g.Readiness)
	setbacks, isKnown := p.failed[g]
	switch result := cmp.Or(g.Leader, g.Refutation); {
	case result != nil || g.Gone:
		if isKnown && result != nil && result.Body.Lane == p.lane.Name {
			p.credit = p.lane.Patience
		}
		delete(p.failed, g)
	case hasFailed && suits && !isKnown: // each goal earns its first attempt
		p.failed[g], p.credit = 0, min(max(p.credit, 0)+p.budgetOf(1), p.lane.Patience)
	}
	for _, a := range p.running {
		if a.Target == g {
			p.reviewAttempt(a, suits)
		}
	}
	if !hasFailed || !suits || setbacks >= step.MaxSetbacks {
		return
	}
	if seed, worthwhile := p.nextSeed(g); worthwhile {
		p.next[g] = seed
		if wasEmpty && len(p.running) == 0 && !isKnown {
			p.Defer()
		}
	}
}

// needless are the kinds of readiness that end a deep attempt. A peer's claim or unchecked offer may come to nothing.
var needless = []goals.Readiness{goals.HasProof, goals.HasRefutation, goals.HasBlocker, goals.Unselected, goals.WithAgent, goals.HasPullRequest}

func (p *Planner) reviewAttempt(a *attempt, suits bool) {
	switch g := a.Target; {
	case !suits:
		a.Fenced = a.Fenced || g.Gone || g.Strict
		p.jobs.Cancel(a.Job)
	case !a.Cancelled && p.defeats < maxDefeats && p.env.Now < a.announced.Time.Add(rivalryTime) && p.hasEarlierRival(a):
		p.defeats++
		p.jobs.Cancel(a.Job)
		p.notBefore = max(p.notBefore, p.after(0))
	}
}

// Defer starts the quiet time afresh, as there is other work.
func (p *Planner) Defer() {
	if p.lane.Patience > 0 {
		p.notBefore = p.after(quietTime)
	}
}

// after returns a time for the next attempt. Idle nodes would all choose at one moment, so each adds a random
// time, and most then hear of the others' attempts first.
func (p *Planner) after(least time.Duration) crdt.Time {
	const widest = 10 * time.Minute
	spread := min(p.lane.Settle*time.Duration(len(p.roster.Members)), widest)
	return p.env.Now.Add(least + time.Duration(p.env.Random.Int64N(int64(spread)+1)))
}

// room returns how many workers no other work needs.
func (p *Planner) room() int { return p.jobs.Allowed - p.jobs.Busy - p.jobs.Borrowed }

// Share leaves the running attempts, oldest first, only the workers that there is room for.
func (p *Planner) Share() {
	room := p.room()
	for _, a := range p.running {
		if !a.Cancelled {
			p.tend(a, room > 0)
		}
		room--
	}
}

// Start starts an attempt on each worker that is spare.
func (p *Planner) Start(newEpoch func() crdt.Epoch) {
	for len(p.running) < p.room() && p.Waiting() && p.env.Await(p.notBefore) {
		p.start(p.choose(), newEpoch())
	}
}

// tend suspends or resumes an attempt, and keeps its record alive.
func (p *Planner) tend(a *attempt, mayRun bool) {
	switch out, isSuspended := &p.env.Out, a.Suspended(); {
	case mayRun && isSuspended:
		a.SuspendedAt, out.Resume = step.Never, append(out.Resume, a.ID)
	case !mayRun && !isSuspended:
		a.SuspendedAt, out.Suspend = p.env.Now, append(out.Suspend, a.ID)
	}
	if !mayRun && p.env.Await(a.SuspendedAt.Add(longestSuspension)) {
		p.jobs.Cancel(a.Job)
	} else if p.env.Await(a.renewAt) {
		p.announce(a)
	}
}

// choose returns the goal that has had the fewest attempts. Among equals each node has its own order.
func (p *Planner) choose() (chosen *goals.Goal) {
	score := func(g *goals.Goal) uint64 { return p.roster.Self.Score(g.Point) }
	for g, seed := range p.next {
		if chosen == nil || cmp.Or(cmp.Compare(seed, p.next[chosen]), g.Band-chosen.Band, cmp.Compare(score(chosen), score(g)), cmp.Compare(g.Task, chosen.Task)) < 0 {
			chosen = g
		}
	}
	return chosen
}

func (p *Planner) start(g *goals.Goal, epoch crdt.Epoch) {
	seed := p.next[g]
	a := &attempt{Job: &jobs.Job{Job: step.Job{
		Kind: step.Attempt, Lane: p.lane.Name, Epoch: epoch, Seed: seed, Budget: p.budgetOf(seed),
		Hints: p.router.HintsFor(g), MaySplit: p.offers.TacticsMaySplit(g),
	}}}
	p.jobs.Start(g, a.Job)
	p.running = append(p.running, a)
	p.announce(a)
	p.Review(g)
}

// Ended notes how a deep attempt went. It returns whether the attempt ran its course.
func (p *Planner) Ended(job *jobs.Job, outcome step.AttemptOutcome, spent time.Duration) (finished bool) {
	p.running = slices.DeleteFunc(p.running, func(a *attempt) bool { return a.Job == job })
	g := job.Target
	if job.Cancelled || g.Gone {
		p.credit -= spent
		return false
	}
	p.credit, p.defeats = p.credit-max(spent, p.lane.Budget), 0
	switch outcome {
	case step.NotFound:
		body := recordOf(job)
		body.Ended, body.Spent = true, spent
		p.store.PublishAbout(g, body, p.env.Now.Add(endedLife))
		p.failed[g] = 0
	case step.Outage:
		p.failed[g]++
		p.Defer()
	case step.Unsuited:
		p.failed[g] = step.MaxSetbacks
	case step.Found, step.Locked:
	}
	return outcome == step.NotFound
}

// Waiting reports whether a deep attempt would start if a worker were free for long enough.
func (p *Planner) Waiting() bool { return len(p.next) > 0 && p.credit > 0 }

// ResetTimers ends every delay, after the clock was set back.
func (p *Planner) ResetTimers() {
	p.notBefore = p.env.Now
	for _, a := range p.running {
		a.renewAt, a.SuspendedAt = p.env.Now, min(a.SuspendedAt, p.env.Now)
	}
}
