package anchor_test

import (
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const (
	day                 = 24 * time.Hour
	genesis   crdt.Time = 1_798_761_600_000
	goal      crdt.Task = "M:goal"
	otherGoal crdt.Task = "M:other"
)

var anchorKey = keyOf("anchor")

func keyOf(name string) crdt.Key { return crdt.Key(crdt.Sum([]byte(name))) }

func facts(task crdt.Task) anchor.Goal {
	return anchor.Goal{Subject: crdt.Subject{Task: task, Binding: crdt.Sum([]byte(task))}, Statement: crdt.Sum([]byte(task))}
}

// rig is a ledger with a store, a clock and a mesh.
type rig struct {
	t         require.TestingT
	config    anchor.Config
	policy    anchor.Policy
	ledger    *anchor.Ledger
	store     map[string][]byte
	clock     anchor.Clock
	ids       anchor.RequestID
	published []*crdt.Record
}

func newRig(t require.TestingT, change func(*anchor.Policy)) *rig {
	r := &rig{t: t, config: anchor.Config{Key: anchorKey, Substrate: "test"}, policy: anchor.DefaultPolicy(), store: map[string][]byte{}}
	r.clock.Wall, r.policy.Strict = genesis, []string{"M:*"}
	if change != nil {
		change(&r.policy)
	}
	r.restart(0)
	return r
}

func (r *rig) rules() *anchor.Rules {
	rules, err := r.policy.Compile()
	require.NoError(r.t, err)
	return rules
}

func (r *rig) amend(change func(*anchor.Policy)) {
	change(&r.policy)
	r.ledger.SetRules(r.rules())
}

// restart starts a new process, with the wall clock moved by down.
func (r *rig) restart(down time.Duration) {
	r.config.Incarnation++
	r.clock = anchor.Clock{Wall: r.clock.Wall.Add(down)}
	r.ledger = anchor.New(r.config, r.rules())
	var entries []anchor.Entry
	for _, key := range slices.Sorted(maps.Keys(r.store)) {
		entries = append(entries, anchor.Entry{Key: key, Value: r.store[key]})
	}
	require.NoError(r.t, r.ledger.Load(entries))
	r.ledger.SetGoals([]anchor.Goal{facts(goal), facts(otherGoal), facts("Loose:goal")}, true)
	r.step(nil)
}

func (r *rig) step(heard []*crdt.Record, calls ...anchor.Call) anchor.Outcome {
	outcome := r.ledger.Step(r.clock, calls, heard)
	for _, entry := range outcome.Write {
		if r.store[entry.Key] = entry.Value; entry.Value == nil {
			delete(r.store, entry.Key)
		}
	}
	r.ledger.Commit()
	for _, announced := range outcome.Publish {
		r.published = append(r.published, &crdt.Record{Author: r.config.Key, Incarnation: r.config.Incarnation, Time: r.clock.Wall, Body: announced.Body})
	}
	return outcome
}

func (r *rig) wait(span time.Duration) {
	r.clock = anchor.Clock{Wall: r.clock.Wall.Add(span), Monotonic: r.clock.Monotonic + span}
	r.step(nil)
}

// call fills in a request from who, about the usual goal.
func (r *rig) call(who string, request anchor.Request) anchor.Call {
	if request.ID == 0 {
		r.ids++
		request.ID = r.ids
	}
	if request.Task == "" && request.Op != anchor.List {
		request.Task = goal
	}
	if request.Op.Writes() {
		request.Owner = who
	}
	return anchor.Call{From: keyOf(who), Request: request}
}

func (r *rig) do(who string, request anchor.Request) *anchor.Answer {
	return r.step(nil, r.call(who, request)).Answers[0]
}

// expect makes a request, which must meet this refusal, or with "" none.
func (r *rig) expect(refusal anchor.Refusal, who string, request anchor.Request) *anchor.Answer {
	answer := r.do(who, request)
	require.Equal(r.t, refusal, answer.Refusal, answer.Reason)
	return answer
}

var (
	asAgent  = anchor.Request{Op: anchor.Acquire, Profile: crdt.Agent}
	asPerson = anchor.Request{Op: anchor.Acquire, Profile: crdt.Person}
	renew    = anchor.Request{Op: anchor.Renew}
	release  = anchor.Request{Op: anchor.Release}
	inspect  = anchor.Request{Op: anchor.Inspect}
)

func on(task crdt.Task, request anchor.Request) anchor.Request {
	request.Task = task
	return request
}

func submit(epoch crdt.Epoch, proof string) anchor.Request {
	return anchor.Request{Op: anchor.Submit, Epoch: epoch, Candidate: new(crdt.Sum([]byte(proof)))}
}

// start has an agent acquire and acknowledge the usual goal.
func (r *rig) start(who string) crdt.Epoch {
	r.expect("", who, asAgent)
	return r.expect("", who, renew).Lease.Epoch
}

func (r *rig) phases() (phases []anchor.Phase) {
	for _, holder := range r.do("anyone", inspect).Holders {
		phases = append(phases, holder.Phase)
	}
	return phases
}

func (r *rig) receipts() (receipts []crdt.Receipt) {
	for _, record := range r.published {
		if receipt, ok := record.Body.(crdt.Receipt); ok {
			receipts = append(receipts, receipt)
		}
	}
	return receipts
}
