package node

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// serving is what an anchor's node has yet to tell its ledger.
type serving struct {
	touched  []crdt.Task
	started  bool
	poolRead bool
}

// standing is what the ledger last heard of a goal that is not simply open.
type standing struct {
	blocked, done string
	rejected      int
}

// hear notes that the ledger is told facts, and reports whether they are news to it.
func (l *goalLease) hear(facts anchor.Goal) bool {
	var before standing
	if l.standing != nil {
		before = *l.standing
	}
	now := standing{facts.Blocked, facts.Done, len(facts.Rejected)}
	if now != before {
		l.standing = new(now)
	}
	news := !l.listed || now != before
	l.listed = true
	return news
}

// Announced has an anchor's node sign and publish what its ledger has committed.
type Announced []anchor.Announcement

func (e Announced) apply(n *Node) {
	for _, announcement := range e {
		expires := never
		if announcement.Life > 0 {
			expires = n.now.Add(announcement.Life)
		}
		receipt, isReceipt := announcement.Body.(crdt.Receipt)
		if !isReceipt || !n.hasSigned(receipt) {
			n.publish(announcement.Body, expires)
		}
	}
}

// hasSigned keeps repeated requests from piling up receipts, which are durable.
func (n *Node) hasSigned(receipt crdt.Receipt) bool {
	for known := range crdt.About[crdt.Receipt](n.records.view, receipt.Task) {
		if known.Author == n.self.key && known.Body == receipt {
			n.gossip(known.Record)
			return true
		}
	}
	return false
}

func (n *Node) passToLedger(record *crdt.Record) {
	ours := record.Author == n.self.key && record.Incarnation == n.config.Signer.Incarnation()
	switch record.Body.(type) {
	case crdt.Grant, crdt.Receipt, crdt.Charter, crdt.Succession:
		if n.config.Leasing.Serving && !ours {
			n.out.Leases.Heard = append(n.out.Leases.Heard, record)
		}
	}
}

// tellLedger notes that a goal may have changed or gone.
func (n *Node) tellLedger(task crdt.Task) {
	if n.config.Leasing.Serving {
		n.leases.serving.touched = append(n.leases.serving.touched, task)
	}
}

func (n *Node) feedLedger() {
	s := &n.leases.serving
	if !n.config.Leasing.Serving {
		return
	}
	goals := []anchor.Goal{}
	slices.Sort(s.touched)
	for _, task := range slices.Compact(s.touched) {
		switch g := n.goals.byTask[task]; {
		case g == nil && n.goals.merged[task]:
			goals = append(goals, anchor.Goal{Subject: crdt.Subject{Task: task}, Merged: true, Done: "merged upstream"})
		case g == nil:
			goals = append(goals, anchor.Goal{Subject: crdt.Subject{Task: task}, Gone: true})
		case !n.secret(g):
			if facts := n.factsOf(g); g.lease.hear(facts) {
				facts.Statement = crdt.Sum([]byte(g.Statement))
				goals = append(goals, facts)
			}
		}
	}
	if len(goals) > 0 || !s.started || s.poolRead != n.goals.read {
		n.out.Leases.Goals, n.out.Leases.PoolRead = goals, n.goals.read
	}
	s.touched, s.started, s.poolRead = nil, true, n.goals.read
}

func (n *Node) factsOf(g *goal) anchor.Goal {
	facts := anchor.Goal{Subject: g.Subject, Blocked: g.Unfillable}
	if g.Blocker != "" {
		facts.Blocked = cmp.Or(facts.Blocked, "it leans on "+string(g.Blocker))
	}
	switch {
	case g.leader != nil:
		facts.Done = "already proved"
	case g.refutation != nil:
		facts.Done = "refuted"
	case n.proposed(g.Task):
		facts.Done = "in an open pull request"
	}
	for offer := range n.contenders(g) {
		if n.trials.of(offer).finding(g).Rejected() {
			facts.Rejected = append(facts.Rejected, offer.ID)
		}
	}
	return facts
}
