package daemon

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/verify"
)

// The routes by which an agent or a person works on goals.
const (
	TakeRoute  api.Route[TakeRequest, Taking]    = "take"
	OfferRoute api.Route[OfferRequest, Offering] = "offer"
	DropRoute  api.Route[DropRequest, Dropping]  = "drop"
	// RenewRoute returns the goals that the token still holds.
	RenewRoute api.Route[RenewRequest, []crdt.Task] = "renew"
)

// The default and the limits of those requests.
const (
	DefaultHold, MinHold, MaxHold = 15 * time.Minute, time.Second, 24 * time.Hour

	MaxAgentName = 64 // in bytes, as is a token
)

// Agent is who takes, offers or drops. Either field may be empty.
type Agent struct {
	Name  string `json:"agent,omitempty"` // what is credited
	Token string `json:"token,omitempty"` // any text that tells the agent from others on its node
}

// TakeRequest asks for a goal: the best one, if it names none.
type TakeRequest struct {
	Target
	Agent
	Hold time.Duration `json:"hold_ns,omitempty"` // how long the claim lasts while the agent is quiet; zero for DefaultHold
	// PeerNotes asks for text that was written on other nodes: notes, lessons, and the parts of their sketches.
	PeerNotes bool `json:"peer_notes,omitempty"`
}

// OfferRequest hands in a proof, a sketch or a disproof.
type OfferRequest struct {
	Target
	Agent
	Text     string        `json:"text"`
	Disproof bool          `json:"disproof,omitempty"`   // judge it only against the goal's negation
	Timeout  time.Duration `json:"timeout_ns,omitempty"` // of CPU time; zero for DefaultTryTimeout
}

// DropRequest gives a goal up.
type DropRequest struct {
	Target
	Agent
	Note string `json:"note,omitempty"`
}

// RenewRequest renews the claims of a token, or ends them.
type RenewRequest struct {
	Token   string `json:"token"`
	Release bool   `json:"release,omitempty"`
}

// Taking is how a TakeRequest ended.
type Taking struct {
	Taken  bool   `json:"taken"`
	Reason string `json:"reason,omitempty"` // why not
	Busy   int    `json:"busy,omitempty"`   // if no goal was free: how many others are at work on

	Goal      crdt.Task `json:"goal,omitempty"`
	File      string    `json:"file,omitempty"` // from the repository's root
	Line      int       `json:"line,omitempty"`
	Statement string    `json:"statement,omitempty"`
	Parent    crdt.Task `json:"parent,omitempty"`   // set for a part
	Reserved  bool      `json:"reserved,omitempty"` // it is left to people
	ByPeer    bool      `json:"by_peer,omitempty"`  // the part's statement and command were written on another node

	Token string    `json:"token,omitempty"`
	Until time.Time `json:"until,omitzero"`
	// Unannounced says that the project has a mesh, which has not heard of the claim since no node runs.
	Unannounced bool `json:"unannounced,omitempty"`

	Command     string   `json:"command,omitempty"`    // the declaration with the hole
	Broken      string   `json:"broken,omitempty"`     // the proof that stands there, if it no longer compiles
	State       string   `json:"goal_state,omitempty"` // the hypotheses and the target, as Lean shows them
	Definitions []string `json:"definitions,omitempty"`
	Informal    string   `json:"informal,omitempty"` // the blueprint's proof
	Lemmas      []string `json:"lemmas,omitempty"`   // those that the blueprint means it to use
	Axioms      []string `json:"axioms,omitempty"`   // the project's own that a proof may use

	Failure            // of the latest search on this node
	Tried    []Attempt `json:"tried,omitempty"`
	Notes    []Note    `json:"notes,omitempty"`    // oldest first
	Withheld int       `json:"withheld,omitempty"` // notes and lessons that only PeerNotes shows
}

// Attempt is one by tactics or a model that left the goal open.
type Attempt struct {
	Lane   string        `json:"lane"`
	Budget time.Duration `json:"budget_ns"`
	Lesson string        `json:"lesson,omitempty"`
	Peer   bool          `json:"peer,omitempty"` // it ran on another node
}

// Note is what an agent said when it dropped the goal.
type Note struct {
	Agent string `json:"agent"`
	Text  string `json:"text"`
	Peer  bool   `json:"peer,omitempty"` // it was written on another node
}

// OfferKind is what an accepted offer turned out to be.
type OfferKind string

// The kinds of offer.
const (
	OfferedProof    OfferKind = "proof"
	OfferedSketch   OfferKind = "sketch"
	OfferedDisproof OfferKind = "disproof"
)

// Offering is how an OfferRequest ended.
type Offering struct {
	verify.Verdict
	Goal crdt.Task `json:"goal"`

	// These describe an accepted offer.
	Kind           OfferKind   `json:"kind,omitempty"`
	Parts          []Part      `json:"parts,omitempty"`
	Counterexample string      `json:"counterexample,omitempty"`
	Late           bool        `json:"late,omitempty"`      // the goal is strict and the agent had no lease, so it is only evidence
	Completes      []crdt.Task `json:"completes,omitempty"` // the goals that are proved now that this part is

	// Source is the tactic block that was recorded or refused, if that is not the text itself.
	Source string   `json:"source,omitempty"`
	Errors []string `json:"errors,omitempty"`
	Goals  []string `json:"goals,omitempty"` // those that it leaves open
}

// Part is a goal that a sketch leaves.
type Part struct {
	Goal      crdt.Task `json:"goal"`
	Statement string    `json:"statement"`
}

// Dropping is how a DropRequest ended.
type Dropping struct {
	Goal crdt.Task `json:"goal"`
	Held bool      `json:"held"` // the agent had it until now
}
