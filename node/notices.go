package node

import "github.com/qedmesh/qedmesh/crdt"

// Notice tells the user of something that happened.
type Notice struct {
	Event  NoticeKind `json:"event"`
	Goal   crdt.Task  `json:"goal,omitempty"`
	Parent crdt.Task  `json:"parent,omitempty"` // set if the goal is a part of another
	Agent  string     `json:"agent"`            // who did it: for a peer's proof, its author
	Lane   string     `json:"lane,omitempty"`
	Detail string     `json:"detail,omitempty"`
}

// NoticeKind is what a notice is about.
type NoticeKind string

// The kinds of notice. Those about pull requests are the outbox's kinds of report.
const (
	NoticeAttempt   NoticeKind = "attempt"
	NoticeProved    NoticeKind = "proved"   // by this node
	NoticeAccepted  NoticeKind = "accepted" // a peer's proof passed this node's judge
	NoticeRefuted   NoticeKind = "refuted"  // by anyone, and accepted here; its detail is the counterexample
	NoticeSplit     NoticeKind = "split"    // by anyone, and accepted here
	NoticeVoided    NoticeKind = "voided"   // a split no longer stands
	NoticeRejected  NoticeKind = "rejected"
	NoticeDisputed  NoticeKind = "disputed"  // one node accepts an offer and another rejects it: one lies or is broken, or Lean is
	NoticeFailed    NoticeKind = "failed"    // and this node has no other lane to try
	NoticeEscalated NoticeKind = "escalated" // one lane found no proof, and another will try
	NoticeRouted    NoticeKind = "routed"    // which of several lanes takes a goal, and which Thompson sampling picks
	NoticeFenced    NoticeKind = "fenced"    // an attempt was stopped, or its result came too late
	NoticeMerged    NoticeKind = "merged"
	NoticeJoined    NoticeKind = "joined"
	NoticeLeft      NoticeKind = "left"
	NoticeWarning   NoticeKind = "warning"
)

// notify tells the user of something that this node did.
func (n *Node) notify(kind NoticeKind, task crdt.Task, detail string) {
	n.notifyOf(n.config.Agent, kind, task, detail)
}

func (n *Node) notifyOf(agent string, kind NoticeKind, task crdt.Task, detail string) {
	n.tell(Notice{Event: kind, Goal: task, Agent: agent, Detail: detail})
}

func (n *Node) notifyFrom(lane string, kind NoticeKind, task crdt.Task, detail string) {
	n.tell(Notice{Event: kind, Goal: task, Agent: n.config.Agent, Lane: lane, Detail: detail})
}

func (n *Node) tell(notice Notice) {
	notice.Parent = n.parentOf(notice.Goal)
	n.out.Notices = append(n.out.Notices, notice)
}
