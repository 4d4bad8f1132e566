package step

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// AgentEffects is what a step has for the agents on this node.
type AgentEffects struct {
	// Save, unless it is nil, replaces the saved holds. It goes to disk before any reply is passed on.
	Save    *[]Hold
	Replies []Reply
}

// Hold is a goal that an agent on this node has taken.
type Hold struct {
	Task   crdt.Task     `json:"goal"`
	Name   string        `json:"name"`      // the agent's; it may be empty
	Token  string        `json:"token"`     // tells it from other agents
	Length time.Duration `json:"length_ns"` // how long it may stay quiet
	Until  crdt.Time     `json:"until"`
	// Fenced says that the goal is strict and the lease is over. The hold then only marks the agent's offer as late.
	Fenced bool `json:"fenced,omitempty"`
}

// Ticket pairs an agent's request with its reply. The driver chooses it.
type Ticket uint64

// Reply answers an agent's request.
type Reply struct {
	Ticket  Ticket
	Refusal string // empty if the request was granted. It holds no text of a peer's.
	Hold    Hold   // that the agent now has, or has given up
	Renewed bool   // it had the goal already
	Busy    int    // if no goal was free: how many may come free
	Late    bool   // an offer was kept only as evidence
}
