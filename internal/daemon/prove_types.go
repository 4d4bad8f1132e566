package daemon

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// The routes that work on one goal for somebody who is waiting.
const (
	ProveRoute  api.Route[ProveRequest, Proving]          = "prove"
	TryRoute    api.Route[TryRequest, project.Feedback]   = "try"
	SearchRoute api.Route[SearchRequest, []project.Lemma] = "search"
	// ResolveRoute returns the ids of all the goals that a name means.
	ResolveRoute api.Route[Target, Resolved] = "resolve"
)

// The defaults and limits of those requests.
const (
	DefaultTryTimeout = 30 * time.Second
	DefaultLemmas     = 20
	MaxLemmas         = 200
	MaxWait           = time.Hour // for a budget or a timeout
)

// Target is the goal that a request is about, and who asks.
type Target struct {
	Goal   string `json:"goal"`             // an id, a theorem's full or short name, or FILE:LINE[:COLUMN]
	Dir    string `json:"dir,omitempty"`    // the caller's folder, for a relative FILE
	Caller string `json:"caller,omitempty"` // any name for the client; those that wait take turns by it
}

// Resolved is the goals that a name means.
type Resolved struct {
	Goals   []crdt.Task `json:"goals"`
	Unknown string      `json:"unknown,omitempty"` // if there are none, what follows the words of project.ErrUnknownGoal
}

// ProveRequest asks for a proof or a counterexample.
type ProveRequest struct {
	Target
	Budget time.Duration `json:"budget_ns,omitempty"` // of CPU time; zero for DefaultBudget
	Hint   string        `json:"hint,omitempty"`
	Using  []string      `json:"using,omitempty"`
}

// TryRequest asks what some tactics do.
type TryRequest struct {
	Target
	Text    string        `json:"text"`
	Timeout time.Duration `json:"timeout_ns,omitempty"` // of CPU time; zero for DefaultTryTimeout
}

// SearchRequest asks for lemmas.
type SearchRequest struct {
	Target
	Words []string `json:"words,omitempty"`
	Limit int      `json:"limit,omitempty"` // zero for DefaultLemmas
}

// Edit is an edit of one of the user's files.
type Edit = project.Replacement

// Proving is how a ProveRequest ended.
type Proving struct {
	Goal  crdt.Task     `json:"goal"`
	State node.State    `json:"state"` // proved, refuted, open or blocked
	File  string        `json:"file"`  // from the repository's root
	Path  string        `json:"path"`  // of the same file in the user's working tree, absolute
	Range project.Range `json:"range"` // of the hole

	Source         string `json:"source,omitempty"`
	Counterexample string `json:"counterexample,omitempty"`
	Note           string `json:"note,omitempty"` // what is suspect about a proved theorem
	// Edit writes the proof, or a comment with the counterexample. It is nil if the hole is not in the user's own file.
	Edit *Edit `json:"edit,omitempty"`
	// Recorded says that the node has the result, as it has any that it finds.
	Recorded bool `json:"recorded"`
	// MayQuotePeers says that the source or the counterexample was recorded earlier in a mesh, so that a peer may have written it.
	MayQuotePeers bool `json:"may_quote_peers,omitempty"`

	Reason string `json:"reason,omitempty"` // why there is no proof, in one line
	Failure
	PartialEdit *Edit  `json:"partial_edit,omitempty"`
	HintErrors  string `json:"hint_errors,omitempty"` // what Lean objected to in the hint
}

// Failure is how far tactics came with a goal that they did not prove.
type Failure struct {
	Cause   string   `json:"cause,omitempty"`
	Partial string   `json:"partial,omitempty"` // a proof with a `sorry` for each case that is stuck
	Stuck   []string `json:"stuck,omitempty"`   // those cases, as Lean shows them
}
