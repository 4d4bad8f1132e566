package simnet

import (
	"crypto/ed25519"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// anchorTimeout is what an anchor that does not answer costs a caller.
const anchorTimeout = 6 * time.Second

// anchorage is the anchors, their policy, and what the invariants have seen of them.
type anchorage struct {
	desks  []*desk
	policy anchor.Policy
	rules  *anchor.Rules
	// backup is what the command saves, and snapshot the store's own entries at that time.
	backup, snapshot map[string][]byte
	calls            anchor.RequestID
	audit            leaseAudit
}

// ledgerStore is a store that several anchors may share, as they do etcd.
type ledgerStore struct {
	entries map[string][]byte
	// history holds the entries as they were before each of the last few writes.
	history  []map[string][]byte
	revision int
	written  map[string]int // the revision of each entry
	down     bool
	torn     bool
}

// desk is a machine that runs an anchor. It keeps its key whatever befalls the machine.
type desk struct {
	m       *machine
	private ed25519.PrivateKey
	agent   string
	store   *ledgerStore
	// doomed makes it crash once it has stored its next grant, before it answers.
	doomed bool
	// witnessed is the highest epoch that the machine's own disk has seen it use.
	witnessed crdt.Epoch

	ledger  *anchor.Ledger // nil while the machine is down
	loaded  int            // the store's revision that the ledger has
	heard   []*crdt.Record
	alarm   int
	rival   bool
	slept   time.Duration // which a monotonic clock does not count
	stepped time.Duration
}

func anchors(w *world) *anchorage {
	a := part[anchorage](w)
	if a.rules == nil {
		a.policy = anchor.DefaultPolicy()
		a.rules, _ = a.policy.Compile() // the default is valid
		a.audit = leaseAudit{
			leases: map[crdt.Epoch]crdt.Lease{}, receipts: map[crdt.Task]bool{}, started: map[crdt.Task]int{}, refusals: map[crdt.Task][]anchor.Refusal{},
		}
	}
	return a
}

func newLedgerStore(entries map[string][]byte) *ledgerStore {
	store := &ledgerStore{entries: map[string][]byte{}, written: map[string]int{}, revision: 1}
	for key, value := range entries {
		store.entries[key], store.written[key] = value, store.revision
	}
	return store
}

func (s *ledgerStore) write(entries []anchor.Entry) {
	const remembered = 8
	s.history = append(s.history[max(0, len(s.history)-remembered):], maps.Clone(s.entries))
	s.revision, s.torn = s.revision+1, false
	for _, entry := range entries {
		s.entries[entry.Key], s.written[entry.Key] = entry.Value, s.revision
		if entry.Value == nil {
			delete(s.entries, entry.Key)
		}
	}
}

func (a *anchorage) deskOf(m *machine) *desk {
	if i := slices.IndexFunc(a.desks, func(d *desk) bool { return d.m == m }); i >= 0 {
		return a.desks[i]
	}
	return nil
}

func (d *desk) key() crdt.Key { return crdt.Key(d.private[ed25519.SeedSize:]) }

func (a *anchorage) leasing(m *machine) node.Leasing {
	leasing := node.Leasing{Strict: a.rules.StrictPatterns(), Serving: a.deskOf(m) != nil}
	for _, d := range a.desks {
		leasing.Anchors = append(leasing.Anchors, d.key())
	}
	return leasing
}

func configureAnchors(w *world, m *machine, config *node.Config) {
	a := anchors(w)
	config.Leasing = a.leasing(m)
	if d := a.deskOf(m); d != nil {
		m.private, m.key, m.agent = d.private, d.key(), d.agent
		config.Signer, config.Agent = crdt.NewSigner(d.private, config.Signer.Incarnation()), d.agent
		d.ledger = anchor.New(anchor.Config{
			Key: m.key, Incarnation: config.Signer.Incarnation(), Substrate: "simnet", LostMemory: d.store.torn, Witnessed: d.witnessed,
		}, a.rules)
		d.loaded, d.heard, d.rival = 0, nil, false
	} else if slices.Contains(config.Leasing.Anchors, m.key) {
		// "copy" hands on no anchor's key: "twin" does that, and whoever steals one is the anchor.
		m.renew()
		config.Signer, config.Agent = crdt.NewSigner(m.private, config.Signer.Incarnation()), m.agent
	}
}

// serveLeases carries out what a node's step asks of anchors, its own included.
func serveLeases(w *world, m *machine, _ []node.Event, effects *node.Effects) {
	a, asked := anchors(w), effects.Leases
	if d := a.deskOf(m); d != nil && (asked.Goals != nil || asked.Heard != nil) {
		d.heard = append(d.heard, asked.Heard...)
		if asked.Goals != nil {
			d.ledger.SetGoals(asked.Goals, asked.ProjectRead)
		}
		d.wake(0)
	}
	running := m.node
	for _, request := range asked.Calls {
		a.call(m, request, 0, func(answer *anchor.Answer) {
			if m.node == running {
				m.step(node.Answered{ID: request.ID, Answer: answer})
			}
		})
	}
	a.audit.step(w, m, effects)
}

// call asks the anchors in turn, from the one at index, and answers exactly once.
// A request may still arrive, even twice, after its caller has moved on.
func (a *anchorage) call(from *machine, request anchor.Request, index int, answer func(*anchor.Answer)) {
	w, net, key, settled := from.w, &from.w.network, from.key, false
	settle := func(reply *anchor.Answer) {
		switch {
		case settled:
		case reply.Refusal.TryAnother() && index+1 < len(a.desks):
			a.call(from, request, index+1, answer)
		default:
			answer(reply)
		}
		settled = true
	}
	w.after(anchorTimeout, func() {
		settle(&anchor.Answer{Refusal: anchor.Unavailable, Reason: "the anchor cannot be reached"})
	})
	if len(a.desks) == 0 || !net.reaches(from, a.desks[index].m) {
		return
	}
	d := a.desks[index]
	net.carry(net.delay(), func() {
		if reply := d.step(anchor.Call{From: key, Request: request}); reply != nil && net.reaches(d.m, from) {
			net.carry(net.delay(), func() { settle(reply) })
		}
	})
}

func (d *desk) wake(delay time.Duration) {
	d.alarm++
	alarm, running := d.alarm, d.ledger
	d.m.w.after(delay, func() {
		if d.alarm == alarm && d.ledger == running {
			d.step()
		}
	})
}

// step does what the real service does with a batch. It returns the answer to
// the one call, if there is one and the anchor lives to give it.
func (d *desk) step(calls ...anchor.Call) *anchor.Answer {
	m, w := d.m, d.m.w
	if m.asleep {
		d.slept += w.now - d.stepped
	}
	d.stepped = w.now
	if d.ledger == nil {
		return nil
	}
	if m.asleep || d.store.down {
		d.wake(10 * time.Second)
		return nil
	}
	clock := anchor.Clock{Wall: m.clock(), Monotonic: w.now - d.slept}
	if d.loaded == 0 {
		d.load()
	}
	outcome := d.ledger.Step(clock, calls, d.heard)
	if d.loaded != d.store.revision {
		d.ledger.Rollback()
		d.load()
		outcome = d.ledger.Step(clock, calls, d.heard)
	}
	if len(outcome.Write) > 0 {
		d.store.write(outcome.Write)
	}
	d.ledger.Commit()
	d.witnessed = max(d.witnessed, outcome.Epoch)
	d.loaded, d.heard, d.rival = d.store.revision, d.heard[outcome.Heard:], outcome.Rival != ""
	if anchors(w).audit.commit(w, d, calls, outcome) && d.doomed {
		d.doomed = false
		m.crash()
		return nil
	}
	if len(outcome.Publish) > 0 {
		m.after(0, node.Announced(outcome.Publish))
	}
	if len(d.heard) > 0 {
		outcome.Wake = 0
	}
	d.wake(outcome.Wake)
	if len(calls) == 0 {
		return nil
	}
	return outcome.Answers[0]
}

func (d *desk) load() {
	var news []anchor.Entry
	for _, key := range slices.Sorted(maps.Keys(d.store.entries)) {
		if d.store.written[key] > d.loaded {
			news = append(news, anchor.Entry{Key: key, Value: d.store.entries[key]})
		}
	}
	if err := d.ledger.Load(news); err != nil {
		d.m.w.violate("ledger", d.m, "%v", err)
	}
	d.loaded = d.store.revision
}

// reopen has the first anchor's operator say that no lease is forgotten, which from then on is their fault.
func (a *anchorage) reopen() {
	a.calls++
	first := a.desks[0]
	request := anchor.Request{Op: anchor.Reopen, ID: a.calls, Owner: "operator"}
	if answer := first.step(anchor.Call{From: first.key(), Request: request}); answer != nil && answer.Refusal == "" {
		a.audit.forgettable = nil
	}
}

// operate makes a call on the first anchor that is up, as its operator would.
func (a *anchorage) operate(request anchor.Request) *anchor.Answer {
	a.calls++
	request.ID = a.calls
	if request.Op.Writes() {
		request.Owner = "operator"
	}
	for _, d := range a.desks {
		if answer := d.step(anchor.Call{From: d.key(), Request: request}); answer != nil {
			return answer
		}
	}
	return &anchor.Answer{Refusal: anchor.Unavailable, Reason: "no anchor is up"}
}
