package anchor

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/crdt"
)

// Config is what stays fixed for one run of an anchor.
type Config struct {
	Key         crdt.Key
	Incarnation crdt.Incarnation
	// Substrate names the store in exported events.
	Substrate string
	// LostMemory says that the store may lack writes that it acknowledged.
	LostMemory bool
	// Witnessed is the highest epoch that this anchor is known, from outside its store, to have used.
	Witnessed crdt.Epoch
}

// Ledger is one anchor's copy of the ledger. Several may share a store, so long
// as it refuses a write from one that has not loaded all earlier writes.
type Ledger struct {
	config  Config
	rules   *Rules
	catalog catalog

	head head
	run  run
	now  crdt.Time // the ledger's time, which never goes back or jumps within a run
	read Clock

	histories map[crdt.Task]shelved
	holes     holeIndex // of the histories
	occupied  btree.Set[crdt.Task]
	occupants int
	perActor  map[crdt.Key]int
	timers    *btree.BTreeG[timer]
	log       eventLog

	step step
	room int
}

// head is the stored state that belongs to no task.
type head struct {
	Version int        `cbor:"1,keyasint"`
	Now     crdt.Time  `cbor:"2,keyasint"`
	Wall    crdt.Time  `cbor:"3,keyasint"` // the wall clock at Now
	Epoch   crdt.Epoch `cbor:"4,keyasint"` // the highest used, here or anywhere heard of
	Event   uint64     `cbor:"5,keyasint"` // the last
	// Terms are those of the latest runs on this store; it has dropped those up to TermFloor.
	Terms     []crdt.Epoch `cbor:"6,keyasint"`
	TermFloor crdt.Epoch   `cbor:"7,keyasint"`
	// The ledger did not witness the time from DownFrom to DownTo.
	DownFrom crdt.Time `cbor:"8,keyasint"`
	DownTo   crdt.Time `cbor:"9,keyasint"`
	// LongestTTL is the longest that an agent was ever told it could go on unrenewed.
	LongestTTL time.Duration `cbor:"10,keyasint"`
	// RecoverUntil is set from the loss of memory at LostAt until the wait is over.
	// Epochs up to Recovered have been waited out.
	LostAt       crdt.Time  `cbor:"11,keyasint"`
	RecoverUntil crdt.Time  `cbor:"12,keyasint"`
	Recovered    crdt.Epoch `cbor:"13,keyasint"`
	// Restored marks a backup.
	Restored bool `cbor:"14,keyasint"`
	// ClosedUntil is set from a loss of memory until every lease that may have been
	// forgotten is over, or an operator reopens the ledger. Nobody is admitted meanwhile.
	ClosedUntil crdt.Time `cbor:"15,keyasint,omitempty"`
	// LongestLease is the longest that a person was ever given a slot for.
	LongestLease time.Duration `cbor:"16,keyasint,omitempty"`
}

// run is the state that lasts until the process ends.
type run struct {
	term      crdt.Epoch   // zero before the first step
	terms     []crdt.Epoch // all of this run's: a recovery ends with a new one
	began     crdt.Time
	charter   crdt.Charter
	chartered crdt.Time
	rules     *Rules // as chartered
	seen      []crdt.Epoch
	rival     string // why the anchor has stopped
	retired   []crdt.Key
	resign    []crdt.Task // whose receipts a retired key signed
}

// step is what the current step has changed, and what it takes to undo that.
type step struct {
	head      head
	run       run
	now       crdt.Time
	read      Clock
	after     map[crdt.Task]*history
	edited    []crdt.Task // after's keys
	encoded   []Entry     // and its values, in that order
	writeHead bool
	publish   []Announcement
}

// New returns an empty ledger. Load its store's entries before the first step.
func New(config Config, rules *Rules) *Ledger {
	return &Ledger{
		config:    config,
		rules:     rules,
		room:      maxRoom,
		catalog:   newCatalog(),
		histories: map[crdt.Task]shelved{},
		holes:     newHoleIndex(),
		perActor:  map[crdt.Key]int{},
		timers:    btree.NewBTreeGOptions(timer.before, btree.Options{NoLocks: true}),
		log:       eventLog{denials: map[denial]*Event{}},
	}
}

// SetRules changes the policy. Attempts that it no longer allows are fenced when
// they next renew or submit, and those over a lowered cap run to their end.
func (l *Ledger) SetRules(rules *Rules) { l.rules = rules }

const maxRoom = 200

// Room bounds the next step's calls, and the tasks that it edits for other
// reasons, so that its write fits one transaction. It shrinks after a rollback,
// in case the write was too large for the store.
func (l *Ledger) Room() int { return l.room }

// Outcome is what a step yields. Nothing in it may be shown until Write is durable.
type Outcome struct {
	Write   []Entry
	Answers []*Answer // one for each call
	Publish []Announcement
	// Heard is how many of the step's records were taken. Offer the rest again.
	Heard int
	// Wake is how soon the ledger needs a step even without calls.
	Wake time.Duration
	// Epoch is the highest that has been used.
	Epoch crdt.Epoch
	// Recovering says why it grants nothing for now, and is otherwise empty.
	Recovering string
	// Rival says why the anchor has stopped for good, and is otherwise empty.
	Rival string
}

// Step takes up to Room calls, and records that trusted anchors signed. Call
// Commit once its write is durable, or Rollback if it may not be.
func (l *Ledger) Step(clock Clock, calls []Call, heard []*crdt.Record) Outcome {
	l.step = step{head: l.head, run: l.run, now: l.now, read: l.read, after: make(map[crdt.Task]*history, len(calls))}
	l.advance(clock)
	outcome := Outcome{Answers: make([]*Answer, len(calls))}
	for ; outcome.Heard < len(heard) && len(l.step.edited) < l.room; outcome.Heard++ {
		l.learn(heard[outcome.Heard])
	}
	l.checkRecovery(outcome.Heard == len(heard))
	l.sweep()
	l.resign()
	for i := range calls {
		outcome.Answers[i] = l.answer(&calls[i])
	}
	l.charter()
	outcome.Write, outcome.Publish = l.entries(), Coalesce(l.step.publish)
	outcome.Wake, outcome.Rival, outcome.Epoch = l.wake(), l.run.rival, l.head.Epoch
	if refusal := l.checkOpen(); refusal != nil {
		outcome.Recovering = refusal.Reason
	}
	return outcome
}

// Commit makes the last step final.
func (l *Ledger) Commit() {
	for i, name := range l.step.edited {
		l.shelve(name, l.step.encoded[i].Value)
	}
	l.log.commit()
	l.step, l.room = step{}, min(2*l.room, maxRoom)
}

func (l *Ledger) shelve(name crdt.Task, encoded []byte) {
	l.histories[name] = shelved{encoded, l.histories[name].alarm}
}

// Rollback undoes the last step.
func (l *Ledger) Rollback() {
	for _, name := range l.step.edited {
		l.index(name, l.step.after[name], l.histories[name].decode())
	}
	l.head, l.run, l.now, l.read = l.step.head, l.step.run, l.step.now, l.step.read
	l.log.rollback()
	l.step, l.room = step{}, max(l.room/2, 1)
}

func (l *Ledger) answer(call *Call) *Answer {
	if err := call.Validate(); err != nil {
		return refuse(Invalid, "%v", err)
	}
	switch {
	case l.run.rival != "":
		return refuse(Stopped, "%s", l.run.rival)
	case call.Op == List:
		return l.list(call)
	case call.Op == Events:
		return l.log.page(call.After, l.config.Substrate)
	case call.Op == Reopen:
		return l.reopen(call)
	}
	t := l.lookUp(call.Task)
	if earlier := l.log.denials[denial{call.From, call.ID}]; earlier != nil && call.Op.Writes() {
		return &Answer{Refusal: earlier.Refusal, Reason: earlier.Reason, Holders: l.statuses(t.attempts(occupies))}
	}
	if refusal := l.checkKnown(t, call); refusal != nil {
		return refusal // which is not recorded, so that the same request can succeed
	}
	var answer *Answer
	switch call.Op {
	case Acquire, Salvage:
		answer = l.admit(t, call)
	case Resolve:
		answer = l.resolve(t, call)
	case Inspect:
		return l.inspect(t, call)
	default:
		answer = l.useLease(t, call)
	}
	if answer.Refusal != "" && !answer.Refusal.TryAnother() {
		l.deny(call, answer)
	}
	return answer
}

// deny completes a refusal with who holds the goal, and records it.
func (l *Ledger) deny(call *Call, answer *Answer) {
	answer.Holders = l.statuses(l.lookUp(call.Task).attempts(occupies))
	if told := answer.Lease != nil && answer.Lease.Phase == Revoked; len(answer.Holders) > 1 || len(answer.Holders) == 1 && !told {
		answer.Reason += "; " + describe(answer.Holders)
	}
	l.record(Event{
		Type: Denied, Task: call.Task, Owner: call.From, Name: call.Owner, Epoch: call.Epoch,
		Request: call.ID, Refusal: answer.Refusal, Reason: answer.Reason,
	})
}
