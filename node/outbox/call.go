package outbox

import (
	"fmt"
	"math"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Kind is what a call does.
type Kind string

// The kinds of call. Each but Create may be repeated without harm.
const (
	Look    Kind = "look"    // at the pull requests, then at upstream's head
	Build   Kind = "build"   // Proofs on upstream's head, and commit them
	Push    Kind = "push"    // the entry's commit, unless its branch holds another's
	Create  Kind = "create"  // the entry's pull request
	Edit    Kind = "edit"    // its title and body
	Close   Kind = "close"   // it, saying why
	Delete  Kind = "delete"  // its branch, unless that holds another's commit
	Inspect Kind = "inspect" // its CI and reviews
)

// Call is one piece of outside work. The driver makes it once, never retries,
// and answers with a Result.
type Call struct {
	Kind   Kind
	Entry  Entry   // zero for a Look, and for the first Build
	Proofs []Proof // for a Build

	// For a Look: the entries to account for, and whether to count CI's runs.
	Entries   []Entry
	CountRuns bool
}

// Result answers a call. Only the field for its kind is set, or Failure.
type Result struct {
	Failure    *Failure
	View       View
	Built      Built
	Created    Pull
	Inspection Inspection
}

// Failure is a call that did not end well. It may have taken effect all the same.
type Failure struct {
	Message string
	// Limited is when a rate limit allows the next call.
	Limited crdt.Time
	// Denied says that the forge refused our credentials.
	Denied bool
}

// View is the forge at one moment.
type View struct {
	Head string // upstream's
	// Pulls has the open and the lately closed pull requests that prove goals,
	// and that of each entry asked about, if it has one.
	Pulls []Pull
	// Drift says, by branch, how upstream has moved under each entry.
	Drift map[string]Drift
	// Runs counts CI's queued and running jobs. It is nil if that is not known.
	Runs  *int
	Waste Waste
	// Limits, if set, are those of upstream's head, and replace the ones in the Config.
	Limits *Limits
}

// Limits is the part of a Config that upstream decides.
type Limits struct {
	Caps        Caps
	GroupSize   int
	RepairsSize int
	// Reductions says that proofs from open lemmas are wanted. The outbox leaves that to its caller.
	Reductions bool
}

// Drift is how far upstream has moved since an entry was built.
type Drift uint8

// The degrees of drift.
const (
	Clear       Drift = iota // its files are as they were
	Touched                  // one has changed, and it still merges
	Conflicting              // it no longer merges
)

// PullState is whether a pull request is open.
type PullState uint8

// The states of a pull request.
const (
	PullOpen PullState = iota
	PullMerged
	PullClosed // without merging
)

// Pull is anybody's pull request, or a branch that stands for one.
type Pull struct {
	Number  int // zero for a mere branch
	URL     string
	State   PullState
	Branch  string
	OurFork bool   // the branch is in the repository that we push to
	Head    string // the branch's commit
	Created crdt.Time
	Goals   []crdt.Task
	// File and Sources, one for each goal, are known if a node opened it. One
	// that its own author closed has no Sources: upstream has refused nothing.
	File    string
	Sources []crdt.Hash
	// Abandoned says that it conflicts, and that the node that opened it has left it so
	// for AbandonedAfter. Nobody else can rebase it, so it holds no other back.
	Abandoned bool
	// OtherAuthor says that it is not the user's, though it is in the repository that we push to.
	OtherAuthor bool
	// Split says that it splits its goal. That waits for a maintainer, perhaps
	// for ever, so it takes no room from proofs under the caps.
	Split bool
	// TurnedAway says that a rule of upstream's closed it, for its branch's name
	// or for its author's quota. Nobody has refused its proofs.
	TurnedAway bool
}

// isOwn reports whether it counts as the user's.
func (p Pull) isOwn() bool { return p.OurFork && !p.OtherAuthor }

// AbandonedAfter outlasts a node that runs once a week.
const AbandonedAfter = 8 * 24 * time.Hour

// Name is how a message refers to the pull request.
func (p Pull) Name() string {
	if p.Number == 0 {
		return "branch " + p.Branch
	}
	return fmt.Sprintf("#%d", p.Number)
}

// Built is a commit of the proofs that build on Base. Commit is empty if none does.
type Built struct {
	Base, Commit        string
	Branch, Title, Body string
	Filled              []crdt.Task
	LeftOut             map[crdt.Task]string // with the reason
}

// CI is the verdict of upstream's checks on a commit.
type CI string

// The verdicts. The zero value means not yet asked, or not told.
const (
	Absent  CI = "absent"
	Running CI = "running"
	Green   CI = "green"
	Red     CI = "red"
)

// Inspection is what upstream has made of a pull request.
type Inspection struct {
	CI       CI
	Failed   string // the name of a check that is red
	Reviewed bool
}

// Waste counts forks' pull requests that prove goals, and those closed unmerged.
type Waste struct {
	Closed int     `json:"closed"`
	Total  int     `json:"total"`
	Ratio  float64 `json:"fork_waste_ratio"`
}

// NewWaste works out the ratio, to four decimals.
func NewWaste(closed, total int) Waste {
	return Waste{closed, total, math.Round(1e4*float64(closed)/float64(max(total, 1))) / 1e4}
}
