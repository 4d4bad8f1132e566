package anchor

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// attempt is one admission. Its times are the ledger's, not the wall clock's.
type attempt struct {
	_       struct{} `cbor:",toarray"`
	Subject crdt.Subject
	Owner   crdt.Key
	Name    string
	Profile crdt.Profile
	Slot    uint8
	Epoch   crdt.Epoch
	Hedge   bool

	Phase      Phase
	Why        string
	Released   bool
	Generation uint32
	// Admitted and Latest are the requests that a repeat must not carry out again.
	Admitted, Latest RequestID

	TTL, Grace                              time.Duration
	Acquired, Expires, Progressed, Deadline crdt.Time
	// Excused says that the anchor's downtime has been made up for, which happens once.
	Excused bool

	Metadata, Progress string
	Candidate          *crdt.Hash
	Submitted          crdt.Time
	// Signer is the anchor that gave the candidate its receipt.
	Signer *crdt.Key
}

func (a *attempt) receipted() bool { return a.Signer != nil }

func (a *attempt) acknowledged() bool { return a.Generation > 1 }

func (a *attempt) ownedBy(call *Call) bool { return a.Owner == call.From && a.Name == call.Owner }

func (a *attempt) state() crdt.LeaseState {
	switch {
	case a.Phase.Writes():
		return crdt.LeaseActive
	case a.Phase == Revoked:
		return crdt.LeaseRevoked
	default:
		return crdt.LeaseEnded
	}
}
