package anchor

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/crdt"
)

// Op is what a request asks for.
type Op string

// The operations.
const (
	Acquire Op = "acquire"
	Renew   Op = "renew"   // the first one acknowledges the grant
	Release Op = "release" // also confirms that a revoked attempt has stopped
	Submit  Op = "submit"  // ends the attempt with a receipt, or keeps its result as late
	Salvage Op = "salvage" // a new admission that ends at once, with a receipt for an old result
	Resolve Op = "resolve" // an operator ends attempts
	Reopen  Op = "reopen"  // an operator ends the wait that follows a loss of memory
	Inspect Op = "inspect"
	List    Op = "list"
	Events  Op = "events"
)

// RequestID is drawn at random by the caller. Sending it again replays the answer.
type RequestID uint64

// Request is one call on the ledger. The caller's key comes from the connection.
type Request struct {
	Op    Op        `cbor:"1,keyasint"`
	ID    RequestID `cbor:"2,keyasint,omitempty"`
	Task  crdt.Task `cbor:"3,keyasint,omitempty"` // for List, the page starts after it
	Owner string    `cbor:"4,keyasint,omitempty"` // for List, a filter
	// Epoch names an attempt. Zero means the owner's latest, or for Resolve, all.
	Epoch crdt.Epoch `cbor:"5,keyasint,omitempty"`
	// Generation, if set, refuses a renewal that another has overtaken.
	Generation uint32 `cbor:"6,keyasint,omitempty"`

	Profile crdt.Profile `cbor:"7,keyasint,omitempty"`
	// Binding is the caller's view of the goal. Nil accepts the anchor's.
	Binding *crdt.Hash `cbor:"8,keyasint,omitempty"`
	// TTL and Deadline may shorten the profile's clocks.
	TTL      time.Duration `cbor:"9,keyasint,omitempty"`
	Deadline time.Duration `cbor:"10,keyasint,omitempty"`
	// Resume answers with the lease that the owner already has, if any.
	Resume bool `cbor:"11,keyasint,omitempty"`

	// Note is an acquisition's metadata, a renewal's progress, or why an attempt ends.
	Note      string     `cbor:"12,keyasint,omitempty"`
	Candidate *crdt.Hash `cbor:"13,keyasint,omitempty"`
	// Reset has Resolve give the task its lifetime attempts back.
	Reset bool `cbor:"14,keyasint,omitempty"`
	// Unused says that a released attempt never ran or was interrupted, so it is not counted.
	Unused bool `cbor:"16,keyasint,omitempty"`
	// After is the last event that the caller has.
	After uint64 `cbor:"15,keyasint,omitempty"`
	// Known is the latest lease on the task that the caller's node has heard of.
	Known crdt.Epoch `cbor:"17,keyasint,omitempty"`
	// Term is the latest run of an anchor that the caller's node has heard of.
	Term crdt.Epoch `cbor:"18,keyasint,omitempty"`
}

// MaxNoteBytes bounds a request's note.
const MaxNoteBytes = 512

// Writes reports whether the operation can change the ledger.
func (op Op) Writes() bool { return op != Inspect && op != List && op != Events }

// Validate refuses a request that no ledger could grant.
func (r Request) Validate() error {
	switch r.Op {
	case Acquire, Salvage:
		if r.Profile != crdt.Agent && r.Profile != crdt.Person {
			return errors.New("the profile must be agent or person")
		}
	case Renew, Release, Submit, Resolve, Reopen, Inspect, List, Events:
	default:
		return fmt.Errorf("this anchor has no operation %.32q: upgrade it", r.Op)
	}
	switch {
	case r.Task == "" && r.Op != List && r.Op != Events && r.Op != Reopen:
		return errors.New("name a goal: `qedmesh goals` lists them")
	case r.Op.Writes() && (r.ID == 0 || r.Owner == ""):
		return errors.New("the request needs an id and an owner's name")
	case r.Op == Submit && r.Candidate == nil:
		return errors.New("the request names no candidate")
	case r.TTL != 0 && r.TTL < time.Second, r.Deadline != 0 && r.Deadline < time.Second:
		return errors.New("a lease's ttl and deadline must be at least 1s")
	}
	return errors.Join(
		checkText("goal's id", string(r.Task), crdt.MaxTaskBytes),
		checkText("owner's name", r.Owner, crdt.MaxNameBytes),
		checkText("note", r.Note, MaxNoteBytes))
}

// checkText keeps what the ledger quotes to others safe to print.
func checkText(what, text string, limit int) error {
	if len(text) > limit || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("the %s must be one line of text, of at most %d bytes", what, limit)
	}
	return nil
}

// Refusal says why a request was not granted.
type Refusal string

// The refusals.
const (
	Invalid     Refusal = "invalid"
	Forbidden   Refusal = "forbidden"
	UnknownGoal Refusal = "unknown-goal"
	NotStrict   Refusal = "not-strict"
	Blocked     Refusal = "blocked"
	Done        Refusal = "done"
	Stale       Refusal = "stale" // the caller's binding or generation is not the anchor's
	Held        Refusal = "held"
	Exhausted   Refusal = "exhausted"
	OverBudget  Refusal = "over-budget"
	Fenced      Refusal = "fenced" // the epoch is not, or no longer, the caller's to use
	NotReady    Refusal = "not-ready"
	Recovering  Refusal = "recovering"
	Relearning  Refusal = "relearning" // the caller knows of a lease or a run that the ledger has yet to hear of
	Stopped     Refusal = "stopped"
	Unavailable Refusal = "unavailable" // the store did not answer, so the request may yet take effect
)

// TryAnother reports whether the refusal is about this anchor and not about the
// request, which another anchor of the same ledger might grant.
func (r Refusal) TryAnother() bool { return r == NotReady || r == Stopped || r == Unavailable }

// Answer is the ledger's reply. Refusal is empty if the request was carried out.
type Answer struct {
	Refusal Refusal `cbor:"1,keyasint,omitempty" json:"refusal,omitempty"`
	Reason  string  `cbor:"2,keyasint,omitempty" json:"reason"`
	// Lease is the caller's attempt, even when it is fenced.
	Lease *Status `cbor:"3,keyasint,omitempty" json:"lease,omitempty"`
	// Holders occupy the task's slots. List gives a page of all tasks' holders.
	Holders []Status `cbor:"4,keyasint,omitempty" json:"holders,omitempty"`
	// Retry is how soon a refusal may lift by itself. Zero means unknown.
	Retry  time.Duration `cbor:"5,keyasint,omitempty" json:"-"`
	Story  *Story        `cbor:"6,keyasint,omitempty" json:"story,omitempty"`
	Events []Event       `cbor:"7,keyasint,omitempty" json:"events,omitempty"`
	// Similar goals have the same statement, and might be declared aliases.
	Similar []crdt.Task `cbor:"8,keyasint,omitempty" json:"suggested_aliases,omitempty"`
	// More says that List or Events has another page.
	More bool `cbor:"9,keyasint,omitempty" json:"more,omitempty"`
}

func refuse(refusal Refusal, format string, args ...any) *Answer {
	return &Answer{Refusal: refusal, Reason: fmt.Sprintf(format, args...)}
}

// Call is a request with its authenticated sender.
type Call struct {
	From crdt.Key
	Request
}
