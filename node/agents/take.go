package agents

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/step"
)

// Request asks for a goal.
type Request struct {
	Ticket step.Ticket
	Caller           // with a token
	Task   crdt.Task // empty for the best one
	Length time.Duration
	// PeerText allows the best goal to be a part of a peer's sketch, whose statement that peer wrote.
	PeerText bool
	// NoLease rules strict goals out, since the node will stop before the agent does.
	NoLease bool
}

// Take queues a request. Its reply comes once no other node can be giving the same goal away.
func (d *Desk) Take(request Request) { d.queue = append(d.queue, request) }

// obstacle is why an agent cannot have a goal. It is zero if it can.
type obstacle struct {
	why     string // follows the goal's name
	passing bool   // the goal may come free
}

// serve claims a goal for a request, or refuses it.
func (d *Desk) serve(request Request) {
	reply := step.Reply{Ticket: request.Ticket}
	g, h := d.goals.ByTask[request.Task], d.find(request.Task)
	switch {
	case d.jobs.Stopping:
		reply.Refusal = "the node is stopping"
	case h.rank() == crdt.HeldByAgent && h.Token == request.Token:
		h.Length, d.unsaved = request.Length, true
		d.renew(h)
		reply.Hold, reply.Renewed = h.Hold, true
	case d.claimed() >= MaxHolds:
		reply.Refusal = fmt.Sprintf("this node's agents have %d goals already, which is the limit", MaxHolds)
	case request.Task == "":
		g, reply.Busy = d.best(request)
		if g == nil {
			reply.Refusal = "no goal is left"
		}
		if g == nil && reply.Busy > 0 {
			reply.Refusal = fmt.Sprintf("no goal is free now; others are at work on %d", reply.Busy)
		}
	case g == nil:
		reply.Refusal = fmt.Sprintf("%s is no longer open", request.Task)
	case d.obstacleTo(g).why != "":
		reply.Refusal = fmt.Sprintf("%s %s", g.Task, d.obstacleTo(g).why)
	}
	if reply.Refusal != "" || reply.Renewed {
		d.Reply(reply)
		return
	}
	d.holds = slices.DeleteFunc(d.holds, func(fenced *hold) bool { return fenced.Task == g.Task })
	h = &hold{Hold: step.Hold{Task: g.Task, Name: request.Name, Token: request.Token, Length: request.Length}, request: &request}
	d.holds = append(d.holds, h)
	d.Review(g)
	d.settle(h)
}

// claimed counts the holds that are not fenced.
func (d *Desk) claimed() (count int) {
	for _, h := range d.holds {
		if !h.Fenced {
			count++
		}
	}
	return count
}

// settle gives an agent the goal that it has asked for, once the anchor or our peers have
// answered. If it has gone to another meanwhile, a request for the best goal gets the next.
func (d *Desk) settle(h *hold) {
	g, request := d.goals.ByTask[h.Task], *h.request
	lost := obstacle{why: "is no longer open"}
	if g != nil && !d.jobs.Stopping {
		lost = d.outsideObstacle(g)
	}
	switch {
	case lost.why != "" && request.Task == "":
		d.remove(h)
		d.Take(request)
	case lost.why != "":
		d.remove(h)
		d.Reply(step.Reply{Ticket: request.Ticket, Refusal: fmt.Sprintf("%s %s", h.Task, lost.why)})
	case d.awaitConsent(h, g):
		h.request = nil
		d.renew(h)
		d.changed(h.Task)
		d.leases.HandOver(g)
		d.env.WakeAt(h.Until)
		d.goals.Notify(step.NoticeTaken, g.Task, d.LaneOf(Caller{}, h.Hold), "")
		d.Reply(step.Reply{Ticket: request.Ticket, Hold: h.Hold})
	}
}

// awaitConsent returns true once we have a strict goal's lease, or have heard of any rival for another goal.
func (d *Desk) awaitConsent(h *hold, g *goals.Goal) bool {
	switch {
	case g.Strict:
		return d.leases.Acquire(g, &lanes.AgentLane)
	case d.goals.Secret(g) || d.links.Alone():
		return true
	}
	return h.ping != nil && d.links.AwaitPongs(*h.ping, lanes.AgentLane.Settle)
}

// AskPeers tells our peers of the goals that agents have newly asked for. It follows the claim that lists them.
func (d *Desk) AskPeers() {
	unasked := func(h *hold) bool { return h.request != nil && h.ping == nil }
	if !slices.ContainsFunc(d.holds, unasked) {
		return
	}
	ping := d.links.Ping(d.claims.Current())
	for _, h := range d.holds {
		if unasked(h) {
			h.ping = &ping
		}
	}
	d.env.WakeAt(d.env.Now.Add(lanes.AgentLane.Settle))
}

// obstacleTo returns what keeps an agent from asking for a goal. It may take one from our tactic lane, whose attempts cost little.
func (d *Desk) obstacleTo(g *goals.Goal) obstacle {
	h, attempt := d.find(g.Task), d.jobs.AttemptAt(g)
	switch {
	case h.rank() != crdt.ForLane:
		return obstacle{"is taken by " + d.NameOf(h.Hold) + " on this node", true}
	case attempt != nil && !attempt.Cancelled && attempt.Route.Queue.Index > 0:
		return obstacle{"is taken by this node's lane " + attempt.Lane, true}
	case d.leases.Has(g):
		return obstacle{"is strict, and this node's last lease on it has yet to end", true}
	}
	return d.outsideObstacle(g)
}

// outsideObstacle returns the obstacles that are not this node's own work.
func (d *Desk) outsideObstacle(g *goals.Goal) obstacle {
	_, evidence := d.offers.Evidence(g)
	switch {
	case g.Leader != nil || g.Rechecking:
		return obstacle{why: "is proved already"}
	case g.Refutation != nil:
		return obstacle{why: "is false"}
	case g.Blocker != "":
		return obstacle{why: "rests on the hole " + string(g.Blocker) + ", which must be filled first"}
	case g.Unfillable != "":
		return obstacle{why: "can take no proof: " + g.Unfillable}
	case d.offers.WaitForCheck(g).Readiness != goals.Ready:
		return obstacle{"has an offer that this node is about to check", true}
	case d.claims.Rival(g).On == goals.PeersAgent:
		return obstacle{"is taken by an agent on another node", true}
	case d.claims.Rival(g).On == goals.PeersClaim:
		return obstacle{"is taken by another node's tactics or models", true}
	case evidence == crdt.Proved && d.leases.Wait(g).Readiness != goals.Ready:
		return obstacle{why: "has a late proof, which the anchor has been asked to admit; `qedmesh goals` says whether it has"}
	case g.Strict && d.leases.Wait(g).Readiness != goals.Ready:
		return obstacle{"is strict, and this node has no lease on it; `qedmesh goals` says why", d.leases.Wait(g).Readiness == goals.PeerClaimed}
	}
	return obstacle{}
}

// merit orders the goals that an agent may have. Lower is better.
type merit struct {
	drops int // how often agents have given it up
	stage int // how far it is from being left by tactics
}

// The stages of a merit.
const (
	leftByTactics = iota
	untried
	beingTried
)

func (m merit) compare(other merit) int { return cmp.Or(m.drops-other.drops, m.stage-other.stage) }

// best returns the goal that most needs an agent. If none is free, it counts those that may come free.
func (d *Desk) best(request Request) (chosen *goals.Goal, busy int) {
	var best merit
	for _, g := range d.goals.Ordered() {
		merit, suits := d.meritOf(g, request)
		switch obstacle := d.obstacleTo(g); {
		case !suits:
		case obstacle.passing:
			busy++
		case obstacle.why == "" && (chosen == nil || merit.compare(best) < 0):
			chosen, best = g, merit
		}
		if chosen != nil && best.drops == 0 && best.stage == leftByTactics {
			break
		}
	}
	if chosen != nil {
		busy = 0
	}
	return chosen, busy
}

// meritOf returns false for a goal that an agent gets only by naming it.
func (d *Desk) meritOf(g *goals.Goal, request Request) (m merit, suits bool) {
	awaitsOthers := g.Reduction != nil || g.Split.IsFirm() && !g.Split.Assembly.Failed // its lemmas or parts are the work
	if g.Reserved != "" || g.Readiness == goals.HasPullRequest || awaitsOthers || g.IsTentative() || g.Strict && request.NoLease || g.WrittenByPeer() && !request.PeerText {
		return m, false
	}
	switch {
	case g.Parent != nil: // tactics had it before its sketch was accepted
	case g.Attempting:
		m.stage = beingTried
	default:
		m.stage = untried
	}
	for failure := range crdt.About[crdt.Failure](d.store.View, g.Task) {
		switch name, byAgent := lanes.AgentOf(failure.Body.Lane); {
		case failure.Body.Subject != g.Subject:
		case !byAgent:
			m.stage = leftByTactics
		case name == request.Name && failure.Author == d.env.Key:
			return m, false
		default:
			m.drops++
		}
	}
	return m, true
}
