package node

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// trust is what follows from the configured anchors and their records.
type trust struct {
	current bool       // nothing that it rests on has changed
	keys    []crdt.Key // whose records count, retired keys too
	anchors []crdt.Key // whom to ask
	strict  []anchor.Patterns
	// chartered says that some anchor has named the strict goals itself.
	chartered bool
	term      crdt.Epoch // the highest in a live charter
	// lapsed are charters that have expired and stay on disk: an anchor's silence frees no goal.
	lapsed []*crdt.Record
}

func (t *trust) has(key crdt.Key) bool { return slices.Contains(t.keys, key) }

// Anchors returns the keys of the anchors to ask, in order, after any rotations.
func (n *Node) Anchors() []crdt.Key { return n.leases.trust.anchors }

// StrictPatterns names the goals that need a lease, as far as the node knows.
func (n *Node) StrictPatterns() (sources []string) {
	for _, patterns := range n.leases.trust.strict {
		sources = append(sources, patterns.Sources()...)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func (e Leasing) apply(n *Node) { n.config.Leasing, n.leases.trust.current = e, false }

// noteLeaseRecord sees each record that is kept, saved ones too.
func (n *Node) noteLeaseRecord(record *crdt.Record) {
	if !n.leases.trust.has(record.Author) {
		return
	}
	n.passToLedger(record)
	switch body := record.Body.(type) {
	case crdt.Charter, crdt.Succession:
		n.leases.trust.current = false
	case crdt.Grant:
		for _, lease := range body.Leases {
			n.noteLease(lease)
		}
	case crdt.Receipt:
		g, proof := n.goals.byTask[body.Task], n.records.get(body.Candidate)
		if g == nil || proof == nil || proof.Author != n.self.key || n.receipted(g, body.Candidate) {
			return
		}
		if found, _ := proof.Body.(crdt.Candidate); found.Subject == g.Subject && n.trials.byID[proof.ID].finding(g) == crdt.Proved {
			n.notify(NoticeProved, g.Task, "")
		}
	}
}

// reviewAnchors follows each configured key through its successions, and takes
// the latest charter of each line. It is rare enough to read every record.
func (n *Node) reviewAnchors() {
	if n.leases.trust.current {
		return
	}
	before, config := n.leases.trust, n.config.Leasing
	after, roots := trust{current: true}, config.Anchors
	if config.Serving {
		roots = slices.Concat([]crdt.Key{n.self.key}, roots)
	}
	after.restrict(config.Strict)
	if len(roots) > 0 {
		successors, charters := n.anchorRecords()
		for _, root := range roots {
			after.follow(root, successors, charters)
		}
		after.recall(before.lapsed, successors)
		for _, key := range after.keys {
			if successor, retired := successors[key]; retired {
				n.out.Leases.Rotations = append(n.out.Leases.Rotations, Rotation{key, successor})
			}
		}
	}
	for _, record := range before.lapsed {
		if !slices.Contains(after.lapsed, record) {
			n.out.Write.Drop = append(n.out.Write.Drop, record.ID)
		}
	}
	if !after.chartered {
		after.restrict(config.Presumed)
	}
	n.leases.trust = after
	for _, key := range after.keys {
		n.quota.trust(key)
	}
	if config.Serving && !slices.Equal(before.keys, after.keys) {
		for record := range n.records.shared.All() {
			if after.has(record.Author) && !before.has(record.Author) {
				n.passToLedger(record)
			}
		}
	}
	if len(before.strict)+len(after.strict) > 0 || !slices.Equal(before.keys, after.keys) {
		for _, g := range n.orderedGoals() {
			n.askAgain(g)
		}
	}
}

// anchorRecords returns each key's first successor and latest charter.
func (n *Node) anchorRecords() (map[crdt.Key]crdt.Key, map[crdt.Key]crdt.Charter) {
	successors, charters := map[crdt.Key]crdt.Key{}, map[crdt.Key]crdt.Charter{}
	for record := range n.records.shared.All() {
		switch body := record.Body.(type) {
		case crdt.Succession:
			if _, retired := successors[record.Author]; !retired {
				successors[record.Author] = body.Successor
			}
		case crdt.Charter:
			charters[record.Author] = laterCharter(charters[record.Author], body)
		}
	}
	return successors, charters
}

func compareCharters(a, b crdt.Charter) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Serial, b.Serial))
}

func laterCharter(a, b crdt.Charter) crdt.Charter {
	if compareCharters(a, b) > 0 {
		return a
	}
	return b
}

func (t *trust) follow(key crdt.Key, successors map[crdt.Key]crdt.Key, charters map[crdt.Key]crdt.Charter) {
	var latest crdt.Charter
	for !t.has(key) {
		t.keys, latest = append(t.keys, key), laterCharter(latest, charters[key])
		if next, retired := successors[key]; retired {
			key = next
		} else {
			t.anchors = append(t.anchors, key)
		}
	}
	if !retiredForGood(key, successors) {
		t.term = max(t.term, latest.Term)
		t.obey(latest)
	}
}

// retiredForGood reports whether a key's line ends with one that named itself as its successor.
func retiredForGood(key crdt.Key, successors map[crdt.Key]crdt.Key) bool {
	for range len(successors) {
		next, retired := successors[key]
		if !retired || next == key {
			return retired
		}
		key = next
	}
	return false
}

// recall goes by the last charter that has expired, if no anchor has a live one.
// Once every anchor has retired, none of their words counts, nor an invite's.
func (t *trust) recall(lapsed []*crdt.Record, successors map[crdt.Key]crdt.Key) {
	if t.chartered {
		return
	}
	t.chartered = !slices.ContainsFunc(t.keys, func(key crdt.Key) bool { return !retiredForGood(key, successors) })
	var latest crdt.Charter
	for _, record := range lapsed {
		charter, _ := record.Body.(crdt.Charter)
		if t.has(record.Author) && !retiredForGood(record.Author, successors) && compareCharters(charter, latest) > 0 {
			latest, t.lapsed = charter, []*crdt.Record{record}
		}
	}
	t.obey(latest)
}

// retainCharter takes over a record that has left its set, if it may be a trusted
// anchor's last charter, and reports whether it did. reviewAnchors drops it if it is not.
func (t *trust) retainCharter(record *crdt.Record) bool {
	if record.Kind != crdt.KindCharter || t.current && !t.has(record.Author) {
		return false
	}
	t.lapsed, t.current = append(t.lapsed, record), false
	return true
}

func (t *trust) obey(charter crdt.Charter) {
	if patterns, err := anchor.CompilePatterns(charter.Strict); err == nil && charter.Term != 0 {
		t.chartered = true
		t.restrict(patterns)
	}
}

func (t *trust) restrict(patterns anchor.Patterns) {
	if len(patterns.Sources()) > 0 {
		t.strict = append(t.strict, patterns)
	}
}

// anchorsGrant reports whether a record is one that no crowd on a single task
// may push out, since it also tells of the leases on others.
func (n *Node) anchorsGrant(record *crdt.Record) bool {
	return record.Kind == crdt.KindGrant && n.leases.trust.has(record.Author)
}

func (n *Node) receipted(g *goal, id crdt.Hash) bool {
	for receipt := range crdt.About[crdt.Receipt](n.records.view, g.Task) {
		if receipt.Body.Candidate == id && n.leases.trust.has(receipt.Author) {
			return true
		}
	}
	return false
}

// admitted reports whether a candidate may lead its goal. Without a receipt, a
// strict goal's is late evidence; with one, even a fenced attempt's is salvaged.
func (n *Node) admitted(g *goal, offer signedOffer) bool {
	return !g.lease.strict && !offer.Body.Late || n.receipted(g, offer.ID)
}

// evidence returns a strict goal's best candidate that lacks a receipt. We check
// it like any other, so that it outlives its author and can be salvaged.
func (n *Node) evidence(g *goal) (best signedOffer, found bool) {
	if !g.lease.strict {
		return best, false
	}
	for offer := range crdt.About[crdt.Candidate](n.records.view, g.Task) {
		trial := n.trials.of(offer)
		switch finding := trial.finding(g); {
		case offer.Body.Subject != g.Subject || finding.Rejected() || n.receipted(g, offer.ID):
		case finding == crdt.Proved:
			return offer, true
		case !found && !trial.rest.exhausted():
			best, found = offer, true
		}
	}
	return best, found
}

// checkOfEvidence returns the check that a goal's late evidence needs next.
func (n *Node) checkOfEvidence(g *goal) check {
	late, found := n.evidence(g)
	if !found || g.leader != nil || n.trials.of(late).finding(g) == crdt.Proved {
		return check{}
	}
	return n.checkOf(g, late, n.trials.of(late))
}

// liveLeases returns the leases on a task's declaration that, as far as the mesh has heard,
// occupy a slot, each as it was last announced.
func (n *Node) liveLeases(task crdt.Task) (live []crdt.Lease) {
	var leases []crdt.Lease
	collect := func(declaration crdt.Task) {
		for grant := range crdt.About[crdt.Grant](n.records.view, declaration) {
			for _, lease := range grant.Body.Leases {
				if lease.Subject.Task.Declaration() == declaration && n.leases.trust.has(grant.Author) {
					leases = append(leases, lease)
				}
			}
		}
	}
	collect(task.Declaration())
	for _, outer := range task.Enclosing() {
		collect(outer)
	}
	for _, lease := range leases {
		ends := func(other crdt.Lease) bool {
			succeeds := other.Subject.Task == lease.Subject.Task && other.Slot == lease.Slot && other.Epoch > lease.Epoch
			return succeeds || other.Epoch == lease.Epoch && other.State == crdt.LeaseEnded
		}
		if lease.Deadline <= n.now || slices.ContainsFunc(leases, ends) {
			continue
		}
		if at := slices.IndexFunc(live, func(other crdt.Lease) bool { return other.Epoch == lease.Epoch }); at >= 0 {
			live[at] = lease
		} else {
			live = append(live, lease)
		}
	}
	return live
}

// KnownLease returns the highest epoch among those, or zero. A lease on the very
// goal goes first, since an older anchor grants each hole apart.
func (n *Node) KnownLease(task crdt.Task) crdt.Epoch {
	var onGoal, onDeclaration crdt.Epoch
	for _, lease := range n.liveLeases(task) {
		onDeclaration = max(onDeclaration, lease.Epoch)
		if lease.Subject.Task == task {
			onGoal = max(onGoal, lease.Epoch)
		}
	}
	return cmp.Or(onGoal, onDeclaration)
}

// KnownTerm returns the latest run of a trusted anchor that the node has heard of, or zero.
func (n *Node) KnownTerm() crdt.Epoch { return n.leases.trust.term }

// leaseOn returns the first of the goal's.
func (n *Node) leaseOn(g *goal) (crdt.Lease, bool) {
	if live := n.liveLeases(g.Task); len(live) > 0 {
		return live[0], true
	}
	return crdt.Lease{}, false
}
