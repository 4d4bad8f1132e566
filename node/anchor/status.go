package anchor

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Instant is a time by the anchor's wall clock. Programs get it in RFC 3339.
type Instant crdt.Time

func (i Instant) String() string { return crdt.Time(i).Std().UTC().Format("2006-01-02 15:04:05 UTC") }

// MarshalText implements encoding.TextMarshaler.
func (i Instant) MarshalText() ([]byte, error) { return crdt.Time(i).Std().UTC().MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Instant) UnmarshalText(text []byte) error {
	var parsed time.Time
	err := parsed.UnmarshalText(text)
	*i = Instant(crdt.At(parsed))
	return err
}

// Phase is an attempt's state, in more detail than the mesh hears.
type Phase string

// The phases. The first three may write; all but the last occupy a slot.
const (
	Offered Phase = "unacknowledged"
	Active  Phase = "active"
	Stalled Phase = "stalled" // renewals do not extend it until one reports progress
	Revoked Phase = "revoked"
	Ended   Phase = "ended"
)

// Writes reports whether an attempt in this phase holds its lease.
func (p Phase) Writes() bool { return p != Revoked && p != Ended }

// Status shows one attempt.
type Status struct {
	_          struct{}     `cbor:",toarray"`
	Task       crdt.Task    `json:"work_unit_id"`
	Name       string       `json:"agent_id"`
	Owner      crdt.Key     `json:"key"`
	Profile    crdt.Profile `json:"profile"`
	Slot       uint8        `json:"slot"`
	Epoch      crdt.Epoch   `json:"epoch"`
	Generation uint32       `json:"generation"`
	Phase      Phase        `json:"state"`
	Why        string       `json:"why,omitempty"` // it was revoked or ended
	Acquired   Instant      `json:"acquired_at"`
	Expires    Instant      `json:"expires_at"`
	Deadline   Instant      `json:"deadline_at"`
	// Remaining lets a holder time its lease without comparing clocks.
	Remaining time.Duration `cbor:"remaining" json:"-"`
	Substrate string        `json:"substrate"`
	Metadata  string        `json:"metadata"`
	Progress  string        `json:"progress,omitempty"`
	Hedge     bool          `json:"hedge,omitempty"`
	Candidate *crdt.Hash    `json:"candidate,omitempty"`
	Late      bool          `json:"late,omitempty"` // the candidate has no receipt
}

// MarshalJSON adds the field that unsorry's lease records have and we derive.
func (s Status) MarshalJSON() ([]byte, error) {
	type plain Status
	return json.Marshal(struct {
		Lease string `json:"lease_id"`
		plain
	}{leaseID(s.Epoch), plain(s)})
}

func (s Status) String() string {
	who := fmt.Sprintf("%s (%s, key %s)", s.Name, s.Profile, s.Owner.Short())
	switch s.Phase {
	case Ended:
		return fmt.Sprintf("%s had a lease (epoch %d), and %s", who, s.Epoch, s.Why)
	case Revoked:
		return fmt.Sprintf("%s lost its lease (epoch %d) because %s, and keeps the goal until `lease release`, `anchor resolve` or %v",
			who, s.Epoch, s.Why, s.Deadline)
	default:
		return fmt.Sprintf("%s holds it until %v (epoch %d)", who, s.Expires, s.Epoch)
	}
}

func describe(holders []Status) string {
	if len(holders) == 0 {
		return "nobody holds the goal"
	}
	parts := make([]string, len(holders))
	for i, holder := range holders {
		parts[i] = holder.String()
	}
	return strings.Join(parts, "; ")
}

// Story is what the ledger knows of one task.
type Story struct {
	Task     crdt.Task   `json:"work_unit_id"`
	Aliases  []crdt.Task `json:"aliases,omitempty"`
	Slots    int         `json:"slots"`
	Spent    int         `json:"attempts_spent"`
	Lifetime int         `json:"attempts_allowed"`
	Past     []Status    `json:"past,omitempty"`
}

func (l *Ledger) status(a *attempt) Status {
	status := Status{
		Task: a.Subject.Task, Name: a.Name, Owner: a.Owner, Profile: a.Profile,
		Slot: a.Slot, Epoch: a.Epoch, Generation: a.Generation, Phase: a.Phase, Why: a.Why,
		Acquired: l.instant(a.Acquired), Expires: l.instant(a.Expires), Deadline: l.instant(a.Deadline),
		Substrate: l.config.Substrate, Metadata: a.Metadata, Progress: a.Progress, Hedge: a.Hedge,
		Candidate: a.Candidate, Late: a.Candidate != nil && !a.receipted(),
	}
	if a.Phase.Writes() {
		status.Remaining = a.Expires.Sub(l.now)
	}
	return status
}

func (l *Ledger) statuses(attempts []*attempt) (statuses []Status) {
	for _, a := range attempts {
		statuses = append(statuses, l.status(a))
	}
	return statuses
}

// about returns an answer that carries the caller's attempt.
func (l *Ledger) about(a *attempt, refusal Refusal, reason string) *Answer {
	return &Answer{Refusal: refusal, Reason: reason, Lease: new(l.status(a))}
}
