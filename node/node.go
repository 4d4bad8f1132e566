package node

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/agents"
	"github.com/qedmesh/qedmesh/node/checks"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/deep"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/leases"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/submit"
	"github.com/qedmesh/qedmesh/node/trust"
	"github.com/qedmesh/qedmesh/node/view"
	"github.com/qedmesh/qedmesh/node/waits"
)

// Node is one peer's state. It is not safe for concurrent use.
type Node struct {
	*view.View // answers questions between steps
	untilIdle  bool

	env     *step.Env
	roster  *peers.Roster
	links   *peers.Links
	anchors *trust.Anchors
	goals   *goals.Table
	store   *records.Store
	jobs    *jobs.Table
	waits   *waits.Timer
	offers  *offers.Resolver
	lanes   *lanes.Table
	router  *lanes.Router
	claims  *claims.Table
	deep    *deep.Planner
	submit  *submit.Submitter
	checks  *checks.Checker
	leases  *leases.Client
	ledger  *leases.Feed
	agents  *agents.Desk
}

// New returns a node that remembers what is saved. Its first step starts it.
func New(c Config, saved crdt.Snapshot) *Node {
	env := step.NewEnv(c.Signer, c.Agent, c.Mesh, c.Seed)
	n := &Node{env: env, untilIdle: c.UntilIdle}
	n.roster = peers.NewRoster(env, c.Shards, c.Quota.Strangers)
	n.anchors = trust.New(env, trust.Config(c.Leasing), c.Trusted)
	n.goals = goals.NewTable(env, n.roster, c.Lane.Budget)
	n.store = records.New(env, n.goals, n.anchors, c.Quota, append(OwnKeys{env.Key}, c.FormerKeys...), slices.Concat(c.Trusted, c.Leasing.Anchors), saved)
	n.links = peers.NewLinks(env, n.roster, n.store.Shared, c.Joining)
	n.jobs = jobs.NewTable(env, n.goals, c.Workers)
	n.lanes = lanes.NewTable(env, n.goals, c.Lane, c.Models, c.Seed)
	n.waits = waits.New(env, &n.store.Authors, n.lanes.ClaimLimits())
	n.offers = offers.New(env, n.goals, n.anchors, n.store, n.waits, c.Lane.ClaimLimit)
	n.router = lanes.NewRouter(n.lanes, n.store, n.jobs, n.waits, n.offers, c.Routing, c.Retry)
	n.claims = claims.New(env, n.roster, n.links, n.goals, n.store, n.jobs, n.waits, n.lanes)
	n.claims.Observe(slices.Concat(saved.Records, saved.Withheld)...)
	n.deep = deep.New(env, n.roster, n.store, n.jobs, n.offers, n.router, c.Lane)
	n.submit = submit.New(env, n.roster, n.goals, n.store, n.offers)
	n.checks = checks.New(env, n.roster, n.links, n.goals, n.store, n.jobs, n.offers, n.submit,
		checks.Config{Toolchain: c.Toolchain, Platform: c.Platform, Lane: c.Lane.Name, Budget: c.Lane.Budget})
	n.leases = leases.NewClient(env, n.goals, n.anchors, n.store, n.jobs, n.waits, n.offers, n.claims)
	n.ledger = leases.NewFeed(n.leases, n.submit)
	n.agents = agents.New(env, n.links, n.goals, n.store, n.jobs, n.offers, n.claims, n.leases, c.Holds)
	n.View = view.New(env, n.roster, n.links, n.anchors, n.goals, n.store, n.jobs, n.offers, n.lanes, n.router, n.claims, n.deep, n.submit, n.checks, n.leases, n.agents, c.Names)
	return n
}

// Step applies events that happened by now, and returns what to do about them. Each event is handed
// to the parts that it concerns. Each rule after that does what is due, and asks to be woken when it next has work.
func (n *Node) Step(now crdt.Time, events ...Event) Effects {
	n.setClock(now)
	for _, event := range events {
		event.apply(n)
	}

	// Catch up with the time. This marks goals stale, so it goes before the reviews.
	n.store.Expire()
	for _, peer := range n.roster.Expire() {
		n.store.Authors.SetName(peer.Key, peer.Heartbeat.Body.Agent)
	}
	n.store.Prune()
	n.resolveAnchors() // after Expire, since a charter may have lapsed
	n.lanes.Resume()

	// Work out where each goal stands. All that follows reads what the reviews found.
	n.goals.ReviewDue(n.review)
	n.goals.Age()

	// Let go of work before taking more.
	n.links.CatchUp()
	n.claims.AbandonIfPaused()
	n.leases.Renew()
	n.agents.Step()
	n.goals.ReviewDue(n.review) // again, for the goals that agents have taken or left
	n.ledger.Flush()
	n.dispatch()

	// Tell peers and upstream. What adds records goes before what sends their digest.
	n.claims.Publish(n.router)
	n.agents.AskPeers()
	n.submit.Step(!n.links.Joining && !n.jobs.Stopping)
	n.roster.BeatIfDue(n.heartbeat())
	n.links.Sync(n.checks.Unfinished)
	n.finish()

	n.store.FinishWrite() // last, since any rule may add or drop a record
	effects := n.env.Out
	n.env.Out = Effects{}
	return effects
}

// setClock moves the node to the time of a step. When the clock has been set
// back, what was about to be due must not wait for it to catch up.
func (n *Node) setClock(now crdt.Time) {
	before := n.env.Now
	n.env.Now, n.env.Started = now, min(cmp.Or(n.env.Started, now), now)
	if now.Add(time.Second) < before {
		n.jobs.PausedAt = now
		n.links.ResetTimers()
		n.goals.ResetTimers()
		n.store.ResetTimers()
		n.lanes.ResetTimers(before - now)
		n.claims.ResetTimers()
		n.deep.ResetTimers()
		n.checks.ResetTimers()
		n.leases.ResetTimers()
		n.agents.ResetTimers()
	}
}

func (n *Node) resolveAnchors() {
	if !n.anchors.Stale {
		return
	}
	affectsGoals := n.anchors.Resolve(n.store.Shared)
	n.store.Authors.Trust(n.anchors.Keys...)
	if affectsGoals {
		n.leases.AskAgain(n.goals.Ordered()...)
	}
}

// heartbeat is what our next heartbeat says of our work.
func (n *Node) heartbeat() crdt.Heartbeat {
	return crdt.Heartbeat{Workers: uint16(min(n.jobs.Allowed, math.MaxUint16)), Load: uint32(n.checks.Load()), Submits: n.submit.Able()}
}

// idle reports whether nothing is left for this node to do or to wait for.
// Peers' claims are waited out; their failures are not.
func (n *Node) idle() bool {
	waiting := n.goals.Tally.Count(goals.Ready, goals.BackingOff, goals.AwaitsCheck, goals.PeerClaimed)
	return n.goals.Read && !n.links.Joining && waiting == 0 && len(n.jobs.Running) == 0 &&
		!n.checks.Pending() && !n.leases.Pending() && !n.submit.Pending() && !n.lanes.Pending()
}

// finish ends the run once it is over and every peer has our records, so
// that our proofs outlive us and the mesh ends with one digest.
func (n *Node) finish() {
	linger := 30 * time.Second
	switch {
	case n.jobs.Stopping && len(n.jobs.Running) == 0:
		linger = 3 * time.Second
	case n.jobs.Stopping || !n.untilIdle || !n.idle():
		n.links.Stay()
		return
	}
	n.env.Out.Done = n.links.Leave(linger, n.leases.Closing())
	if !n.env.Out.Done {
		return
	}
	ours := func(g *goals.Goal) bool {
		found := cmp.Or(g.Leader, g.Refutation, g.Reduction, g.Split.Sketch)
		return found != nil && found.Author == n.env.Key
	}
	if n.links.Lagging() && slices.ContainsFunc(n.goals.Ordered(), ours) {
		n.env.Warn("a peer may not have all of this node's proofs yet; they are saved here, and the next run hands them over")
	}
	if n.env.Mesh != Alone {
		last := n.heartbeat()
		last.Leaving = true
		n.roster.Beat(last)
	}
}
