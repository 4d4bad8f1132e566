package node

import (
	"fmt"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/agents"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/step"
)

// Take asks for a goal for an agent. It gets one Reply, in this step or a later one.
type Take agents.Request

func (e Take) apply(n *Node) { n.agents.Take(agents.Request(e)) }

// Drop gives up an agent's goal, with a note for the next. It gets one Reply.
type Drop struct {
	Ticket Ticket
	Caller Caller
	Task   crdt.Task
	Note   string
}

func (e Drop) apply(n *Node) { n.agents.Drop(e.Ticket, e.Caller, e.Task, e.Note) }

// Renew says that the agent with this token is still there.
type Renew struct{ Token string }

func (e Renew) apply(n *Node) { n.agents.Renew(e.Token) }

// Release ends a token's hold on a goal, or with no task all its holds, and records nothing.
type Release struct {
	Token string
	Task  crdt.Task
}

func (e Release) apply(n *Node) { n.agents.Release(e.Token, e.Task) }

// Call says that a `try`, a `search` or an `offer` on a goal has begun, or has ended.
type Call struct {
	Task  crdt.Task
	Begun bool
}

func (e Call) apply(n *Node) { n.agents.NoteCall(e.Task, e.Begun) }

// Offered hands in an agent's proof, refutation or sketch, which our judge has accepted. Its blobs are on disk. It gets one Reply.
type Offered struct {
	Ticket  Ticket
	Caller  Caller
	Subject crdt.Subject
	Context crdt.Hash // the goal's, when it was judged
	Attempted
}

func (e Offered) apply(n *Node) {
	g := n.goals.ByTask[e.Subject.Task]
	reply := Reply{Ticket: e.Ticket, Refusal: e.refusal(n, g)}
	if reply.Refusal != "" {
		n.agents.Reply(reply)
		return
	}
	hold, held := n.agents.HoldOn(g.Task)
	if held && e.Caller.Owns(hold) {
		reply.Hold = hold
		n.agents.Release(hold.Token, g.Task)
	}
	leased := reply.Hold.Task != "" && !hold.Fenced && n.leases.Holds(g)
	reply.Late = g.Strict && !leased && (e.Kind == ResultProof || reply.Hold.Task != "")
	job := &jobs.Job{Job: Job{Goal: g.Subject, Lane: n.agents.LaneOf(e.Caller, reply.Hold), Context: e.Context}, Target: g, Fenced: reply.Late}
	if leased {
		job.Epoch = n.leases.NextEpoch(g)
	} else {
		job.Epoch = n.claims.NextEpoch()
	}
	var record *crdt.Record
	if e.Kind == ResultSketch {
		record = n.publishSketch(job, e.Attempted)
	} else {
		record = n.publishFound(job, e.Attempted)
	}
	if leased {
		n.leases.End(job, Found, record)
	}
	n.agents.Forward(record)
	n.agents.Reply(reply)
}

// refusal says why the offer cannot be recorded for g, which may be nil.
func (e Offered) refusal(n *Node, g *goals.Goal) string {
	switch {
	case g == nil || g.Subject != e.Subject:
		return "the goal has changed or been filled meanwhile"
	case e.Kind != ResultSketch:
		return ""
	}
	if why := n.offers.WhyNoSplit(g); why != "" {
		return why
	}
	if refuted := n.offers.FalseParts(e.Parts); len(refuted) > 0 {
		return fmt.Sprintf("its part %s is false", refuted[0].Subject.Task)
	}
	if !n.offers.ValidParts(g, e.Parts) {
		return "its parts would take the names of other goals"
	}
	return ""
}

// publishSketch publishes the sketch that a job left. A deep attempt's is tentative.
func (n *Node) publishSketch(job *jobs.Job, e Attempted) *crdt.Record {
	e.CertificateHash = e.SourceHash
	offer := n.offerOf(job, e)
	var body crdt.Body = crdt.Decomposition{Offer: offer}
	if job.IsDeep() {
		body = crdt.TentativeSketch{Offer: offer}
	}
	record := n.publishOffer(job, body, e.Result)
	n.goals.Notify(step.NoticeSplit, job.Target.Task, job.Lane, offers.IntoParts(e.Parts))
	return record
}
