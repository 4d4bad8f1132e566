package anchor

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/qedmesh/qedmesh/crdt"
)

// EventType is what happened to a lease.
type EventType string

// The types of event. The first five are those of unsorry's lease records.
const (
	Acquired   EventType = "acquired"
	Renewed    EventType = "renewed"
	Released   EventType = "released"
	Expired    EventType = "expired"
	Denied     EventType = "denied"
	Revocation EventType = "revoked"
	Stall      EventType = "stalled"
	Lapsed     EventType = "lapsed" // the hard deadline freed the slot
	Submitted  EventType = "submitted"
	Late       EventType = "late"
	Salvaged   EventType = "salvaged"
	Resolved   EventType = "resolved"
	Relearned  EventType = "relearned"
	Recovery   EventType = "recovery"
)

// Event is one line of the ledger's audit log.
type Event struct {
	_         struct{}   `cbor:",toarray"`
	ID        uint64     `json:"event_id"`
	Type      EventType  `json:"event_type"`
	Task      crdt.Task  `json:"work_unit_id"`
	Name      string     `json:"agent_id"`
	Owner     crdt.Key   `json:"key"`
	Slot      uint8      `json:"slot"`
	Epoch     crdt.Epoch `json:"epoch"`
	At        Instant    `json:"occurred_at"`
	Substrate string     `json:"substrate"` // set on the way out
	Reason    string     `json:"reason"`
	Refusal   Refusal    `json:"refusal,omitempty"`
	Metadata  *crdt.Hash `json:"metadata_hash"`
	Request   RequestID  `cbor:"request" json:"-"`
}

// leaseID names the attempt at epoch, which no other task or slot shares.
func leaseID(epoch crdt.Epoch) string {
	if epoch == 0 {
		return ""
	}
	return strconv.FormatUint(uint64(epoch), 10)
}

// MarshalJSON adds the fields that unsorry's event records have and we derive.
func (e Event) MarshalJSON() ([]byte, error) {
	type plain Event
	return json.Marshal(struct {
		Version int    `json:"schema_version"`
		Lease   string `json:"lease_id"`
		plain
	}{1, leaseID(e.Epoch), plain(e)})
}

// keptEvents is how many of the latest events the ledger keeps, at least.
const keptEvents = 1 << 16

// eventLog holds events in chunks, one for each step, as they are stored.
type eventLog struct {
	chunks  [][]Event
	denials map[denial]*Event
	// pending is the current step's chunk, and dropping the chunks that it deletes.
	pending  []Event
	dropping int
}

type denial struct {
	from    crdt.Key
	request RequestID
}

func (l *Ledger) note(a *attempt, event EventType, reason string) {
	noted := Event{Type: event, Task: a.Subject.Task, Owner: a.Owner, Name: a.Name, Slot: a.Slot, Epoch: a.Epoch, Reason: reason}
	if a.Metadata != "" {
		noted.Metadata = new(crdt.Sum([]byte(a.Metadata)))
	}
	l.record(noted)
}

func (l *Ledger) record(event Event) {
	l.head.Event++
	event.ID, event.At = l.head.Event, Instant(l.read.Wall)
	l.log.pending = append(l.log.pending, event)
	l.log.index(&l.log.pending[len(l.log.pending)-1])
}

func (g *eventLog) index(event *Event) {
	if event.Type == Denied {
		g.denials[denial{event.Owner, event.Request}] = event
	}
}

func (g *eventLog) forget(chunk []Event) {
	for _, event := range chunk {
		if event.Type == Denied {
			delete(g.denials, denial{event.Owner, event.Request})
		}
	}
}

func (g *eventLog) add(chunk []Event) {
	g.chunks = append(g.chunks, chunk)
	for i := range chunk {
		g.index(&chunk[i])
	}
}

// surplus returns the oldest chunks that the log can spare, a write's worth at most.
func (g *eventLog) surplus(last uint64) [][]Event {
	const most = 32
	for g.dropping < min(most, len(g.chunks)-1) && g.chunks[g.dropping+1][0].ID+keptEvents <= last {
		g.dropping++
	}
	return g.chunks[:g.dropping]
}

func (g *eventLog) commit() {
	for i, chunk := range g.chunks[:g.dropping] {
		g.forget(chunk)
		g.chunks[i] = nil
	}
	g.chunks = g.chunks[g.dropping:]
	if len(g.pending) > 0 {
		g.add(slices.Clone(g.pending))
	}
	g.pending, g.dropping = g.pending[:0], 0
}

func (g *eventLog) rollback() {
	g.forget(g.pending)
	g.pending, g.dropping = g.pending[:0], 0
}

// page returns the committed events that follow after.
func (g *eventLog) page(after uint64, substrate string) *Answer {
	answer := &Answer{}
	first, _ := slices.BinarySearchFunc(g.chunks, after, func(chunk []Event, id uint64) int {
		return cmp.Compare(chunk[len(chunk)-1].ID, id)
	})
	for _, chunk := range g.chunks[first:] {
		for _, event := range chunk {
			answer.More = len(answer.Events) == pageSize
			if answer.More {
				return answer
			}
			event.Substrate = substrate
			if event.ID > after {
				answer.Events = append(answer.Events, event)
			}
		}
	}
	return answer
}

// denialsOn returns the latest committed refusals on a task, oldest first.
func (g *eventLog) denialsOn(names []crdt.Task, substrate string) (denials []Event) {
	for _, chunk := range slices.Backward(g.chunks) {
		for i := len(chunk) - 1; i >= 0 && len(denials) < pageSize; i-- {
			if chunk[i].Type == Denied && slices.Contains(names, chunk[i].Task) {
				denials = append(denials, chunk[i])
				denials[len(denials)-1].Substrate = substrate
			}
		}
	}
	slices.Reverse(denials)
	return denials
}
