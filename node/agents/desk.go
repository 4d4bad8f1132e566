// Package agents keeps the goals that agents and people have taken on this node. Such a hold
// keeps all others off its goal, lasts while its agent is active, and lapses when it goes quiet.
package agents

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/leases"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
)

const (
	// MaxHolds is how many goals a node's agents may have at once. One claim has room for them, and for the lanes' too.
	MaxHolds = crdt.MaxClaimTasks / 2
	// fencedLife is how long a hold is remembered after its lease.
	fencedLife = 24 * time.Hour
)

// Caller is the agent that makes a request. Either field may be empty.
type Caller struct{ Name, Token string }

// Owns reports whether a hold is the caller's. Its token decides, or else its name. One that gives neither is taken to be the holder.
func (c Caller) Owns(h step.Hold) bool {
	if c.Token != "" {
		return c.Token == h.Token
	}
	return c.Name == "" || h.Name == "" || c.Name == h.Name
}

// hold is a step.Hold with what need not be saved.
type hold struct {
	step.Hold
	request *Request    // until the agent has its answer
	ping    *peers.Ping // that told peers of the request
	calls   int         // that are under way on the goal
	saved   crdt.Time   // the Until that is on disk
}

// Desk hands goals to agents.
type Desk struct {
	env    *step.Env
	links  *peers.Links
	goals  *goals.Table
	store  *records.Store
	jobs   *jobs.Table
	offers *offers.Resolver
	claims *claims.Table
	leases *leases.Client

	holds   []*hold // at most one for each task
	queue   []Request
	unsaved bool
}

// New returns a desk with the holds of an earlier run.
func New(env *step.Env, links *peers.Links, table *goals.Table, store *records.Store, running *jobs.Table, resolver *offers.Resolver, claimed *claims.Table, client *leases.Client, saved []step.Hold) *Desk {
	d := &Desk{env: env, links: links, goals: table, store: store, jobs: running, offers: resolver, claims: claimed, leases: client}
	for _, h := range saved {
		d.holds = append(d.holds, &hold{Hold: h, saved: h.Until})
	}
	return d
}

func (d *Desk) find(task crdt.Task) *hold {
	if at := slices.IndexFunc(d.holds, func(h *hold) bool { return h.Task == task }); at >= 0 {
		return d.holds[at]
	}
	return nil
}

// HoldOn returns the hold on a goal, if an agent has been given it.
func (d *Desk) HoldOn(task crdt.Task) (_ step.Hold, ok bool) {
	if h := d.find(task); h != nil && h.request == nil {
		return h.Hold, true
	}
	return step.Hold{}, false
}

// Holds returns all that agents have been given, oldest first.
func (d *Desk) Holds() (holds []step.Hold) {
	for _, h := range d.holds {
		if h.request == nil {
			holds = append(holds, h.Hold)
		}
	}
	return holds
}

func (h *hold) rank() crdt.ClaimRank {
	switch {
	case h == nil || h.Fenced:
		return crdt.ForLane
	case h.request != nil:
		return crdt.AskedByAgent
	}
	return crdt.HeldByAgent
}

// Review claims a goal if an agent has it. A hold is on the task, so it outlasts a restart and an edit of the statement.
func (d *Desk) Review(g *goals.Goal) { d.claims.SetHold(g, d.find(g.Task).rank()) }

// changed has a task's claim follow its hold, and the holds saved.
func (d *Desk) changed(task crdt.Task) {
	d.unsaved = true
	if g := d.goals.ByTask[task]; g != nil {
		d.Review(g)
	}
}

func (d *Desk) remove(h *hold) {
	d.holds = slices.DeleteFunc(d.holds, func(other *hold) bool { return other == h })
	d.changed(h.Task)
	d.env.WakeAt(d.env.Now) // for its lease to be released
}

// renew starts a hold's time afresh. A small change is not worth a write to the disk.
func (d *Desk) renew(h *hold) {
	const slack = 10
	if !h.Fenced && h.request == nil {
		h.Until = d.env.Now.Add(h.Length)
		d.unsaved = d.unsaved || h.Until.Sub(h.saved) > h.Length/slack
	}
}

// Renew renews every hold of a token.
func (d *Desk) Renew(token string) {
	for _, h := range d.holds {
		if h.Token == token {
			d.renew(h)
		}
	}
}

// NoteCall notes that a call about a goal has begun or ended. Its hold cannot lapse in between.
func (d *Desk) NoteCall(task crdt.Task, begun bool) {
	h := d.find(task)
	if h == nil || h.request == nil && h.calls == 0 && h.Until <= d.env.Now { // it lapsed while no node ran
		return
	}
	if begun {
		h.calls++
	} else {
		h.calls = max(h.calls-1, 0)
	}
	d.renew(h)
}

// Release ends a token's hold on a goal, or with no task all its holds. It leaves no record.
func (d *Desk) Release(token string, task crdt.Task) {
	for _, h := range slices.Clone(d.holds) {
		if h.Token == token && h.request == nil && (task == "" || task == h.Task) {
			d.remove(h)
		}
	}
}

// Drop gives a goal up, and records that with a note for the next agent. A note needs no hold.
func (d *Desk) Drop(ticket step.Ticket, caller Caller, task crdt.Task, note string) {
	reply := step.Reply{Ticket: ticket}
	h, held := d.HoldOn(task)
	switch {
	case held && caller.Owns(h):
		reply.Hold = h
		d.remove(d.find(task))
	case held && !h.Fenced && h.Until > d.env.Now:
		reply.Refusal = fmt.Sprintf("%s has taken %s, and only that agent can drop it", d.NameOf(h), task)
	}
	if g := d.goals.ByTask[task]; g != nil && reply.Refusal == "" && (note != "" || reply.Hold.Task != "") {
		lane := d.LaneOf(caller, reply.Hold)
		failure := crdt.Failure{Subject: g.Subject, Lane: lane, Header: g.Header, Lemmas: g.Lemmas, Lesson: step.Clip(note)}
		if failure.Lesson != note {
			failure.Note = step.ClipTo(note, crdt.MaxNoteBytes)
		}
		d.Forward(d.store.PublishAbout(g, failure, d.env.Now.Add(crdt.MaxFailureLife)))
		d.goals.Notify(step.NoticeDropped, task, lane, failure.Lesson)
	}
	d.Reply(reply)
}

// NameOf returns what to call a hold's agent.
func (d *Desk) NameOf(h step.Hold) string { return cmp.Or(h.Name, "an agent") }

// LaneOf returns the lane for the records of a caller that has this hold, or none.
func (d *Desk) LaneOf(caller Caller, h step.Hold) string {
	return step.ClipTo(lanes.OfAgent(cmp.Or(caller.Name, h.Name, d.env.Agent)), crdt.MaxNameBytes)
}

// Forward sends an agent's record straight to our peers. Gossip could bring it after
// the news that its goal is free, and their agents would take the goal without it.
func (d *Desk) Forward(record *crdt.Record) {
	if d.store.Shared.Get(record.ID) != nil {
		d.links.Send(crdt.Message{Records: []*crdt.Record{record}})
	}
}

// Reply answers a request.
func (d *Desk) Reply(reply step.Reply) {
	d.env.Out.Agents.Replies = append(d.env.Out.Agents.Replies, reply)
}

// Step ends the holds that are over, and goes on with the requests for goals.
func (d *Desk) Step() {
	for _, h := range slices.Clone(d.holds) {
		if h.request != nil {
			d.settle(h)
		} else {
			d.keep(h)
		}
	}
	for len(d.queue) > 0 && (!d.links.Joining || d.jobs.Stopping) {
		request := d.queue[0]
		d.queue = d.queue[1:]
		d.serve(request)
	}
	if d.unsaved {
		d.env.Out.Agents.Save, d.unsaved = new(d.Holds()), false
		for _, h := range d.holds {
			h.saved = h.Until
		}
	}
}

// keep ends a hold whose goal is settled or whose agent has gone quiet, and fences one that has lost its lease.
func (d *Desk) keep(h *hold) {
	g := d.goals.ByTask[h.Task]
	strict := g != nil && g.Strict && !h.Fenced
	quiet := h.calls == 0 && d.env.Await(h.Until)
	switch {
	case d.goals.Merged[h.Task] || g != nil && (g.Leader != nil || g.Refutation != nil), quiet && h.Fenced:
		d.remove(h)
	case strict && quiet:
		d.fence(h, "its agent has gone quiet")
	case strict && (d.jobs.Stopping || !d.leases.Holds(g)):
		d.fence(h, "its agent's lease is over")
	case quiet:
		d.remove(h)
		d.goals.Notify(step.NoticeDropped, h.Task, d.LaneOf(Caller{}, h.Hold), "the agent has gone quiet")
	}
}

func (d *Desk) fence(h *hold, why string) {
	h.Fenced, h.Until = true, d.env.Now.Add(fencedLife)
	d.changed(h.Task)
	d.env.WakeAt(d.env.Now) // for its lease to be released
	d.goals.Notify(step.NoticeFenced, h.Task, "", why)
}

// ResetTimers starts every hold's time afresh, after the clock was set back.
func (d *Desk) ResetTimers() {
	for _, h := range d.holds {
		d.renew(h)
		h.ping = nil
	}
}
