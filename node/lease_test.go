package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

var strictGoal = hole("strict")

// anchored returns a node whose manifest names an anchor and one strict goal.
func anchored(t *testing.T, adjust ...func(*node.Config)) *rig {
	strict, err := anchor.CompilePatterns([]string{"str*"})
	require.NoError(t, err)
	return newRig(t, append(adjust, func(config *node.Config) {
		config.Leasing = node.Leasing{Anchors: []crdt.Key{signerNamed("anchor").Key()}, Strict: strict}
	})...)
}

// asked returns the one call of the last step.
func (r *rig) asked(op anchor.Op) anchor.Request {
	r.t.Helper()
	require.Len(r.t, r.last.Leases.Calls, 1)
	require.Equal(r.t, op, r.last.Leases.Calls[0].Op)
	return r.last.Leases.Calls[0]
}

func (r *rig) reply(to anchor.Request, answer anchor.Answer) {
	r.step(node.Answered{ID: to.ID, Answer: &answer})
}

var minuteLease = anchor.Answer{Lease: &anchor.Status{Epoch: 7, Remaining: time.Minute, Deadline: 1}}

func (r *rig) takeLease() {
	r.t.Helper()
	r.read([]node.Goal{strictGoal})
	r.reply(r.asked(anchor.Acquire), minuteLease)
	require.Empty(r.t, r.attempting(), "not before the acknowledgement")
	r.reply(r.asked(anchor.Renew), minuteLease)
	require.Equal(r.t, crdt.Epoch(7), r.jobs[0].Epoch)
}

func (r *rig) receiptBy(signer string, candidate crdt.Hash) node.Event {
	return heard(signerNamed(signer).Sign(r.now, 0, crdt.Receipt{Task: strictGoal.Task, Candidate: candidate}))
}

func TestAStrictResultCountsOnlyWithTheAnchorsReceipt(t *testing.T) {
	r := anchored(t)
	r.takeLease()
	r.finish(node.Found)
	submitted := r.asked(anchor.Submit)
	r.step(r.receiptBy("stranger", *submitted.Candidate))
	require.True(t, r.story(strictGoal).Proofs[0].Late)
	require.Empty(t, r.Proofs())
	require.Zero(t, r.told(node.NoticeProved))

	r.step(r.receiptBy("anchor", *submitted.Candidate))
	require.Equal(t, node.Proved, r.state(strictGoal))
	require.Equal(t, 1, r.told(node.NoticeProved))
}

func TestANodeStopsWhenItsLeaseIsLost(t *testing.T) {
	for name, lose := range map[string]func(*rig, anchor.Request){
		"refused":     func(r *rig, renewal anchor.Request) { r.reply(renewal, anchor.Answer{Refusal: anchor.Fenced}) },
		"no answer":   func(r *rig, _ anchor.Request) { r.wait(40 * time.Second) },
		"clock reset": func(r *rig, _ anchor.Request) { r.now = r.now.Add(-time.Hour); r.step(); r.wait(40 * time.Second) },
		"answered after a sleep": func(r *rig, renewal anchor.Request) {
			r.now = r.now.Add(3 * time.Hour)
			r.reply(renewal, minuteLease)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := anchored(t)
			r.takeLease()
			r.wait(20 * time.Second)
			lose(r, r.asked(anchor.Renew))
			require.Empty(t, r.attempting())
			require.Equal(t, 1, r.told(node.NoticeFenced))
			require.Empty(t, r.last.Leases.Calls, "the slot is not released while the attempt still runs")
			r.finish(node.Outage)
			require.True(t, r.asked(anchor.Release).Unused, "it is not the goal's failure")
		})
	}
}

// Folding@home #1529.
func TestOnlyAnAttemptThatRanItsCourseIsCounted(t *testing.T) {
	for name, test := range map[string]struct {
		end     func(*rig)
		counted bool
	}{
		"stopped":       {func(r *rig) { r.step(node.Stop{}) }, false},
		"slept":         {func(r *rig) { r.now = r.now.Add(3 * time.Hour); r.step() }, false},
		"hard deadline": {func(r *rig) { r.wait(time.Minute) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := anchored(t)
			r.read([]node.Goal{strictGoal})
			r.reply(r.asked(anchor.Acquire), minuteLease)
			last := *minuteLease.Lease
			last.Expires = last.Deadline
			r.reply(r.asked(anchor.Renew), anchor.Answer{Lease: &last})
			test.end(r)
			r.finish(node.Outage)
			require.Equal(t, test.counted, !r.asked(anchor.Release).Unused)
		})
	}
}

// etcd #11456, from the client's side.
func TestAGrantThatArrivesAfterItsExpiryStartsNothing(t *testing.T) {
	r := anchored(t)
	r.read([]node.Goal{strictGoal})
	r.reply(r.asked(anchor.Acquire), minuteLease)
	acknowledgement := r.asked(anchor.Renew)
	r.now = r.now.Add(2 * time.Minute)
	r.reply(acknowledgement, minuteLease)
	require.Empty(t, r.jobs)
	require.True(t, r.asked(anchor.Release).Unused)
}

func TestAClockSetBackDoesNotReviveARefusal(t *testing.T) {
	r := anchored(t)
	r.read([]node.Goal{strictGoal})
	r.reply(r.asked(anchor.Acquire), anchor.Answer{Refusal: anchor.Held, Reason: "held"})
	r.wait(2 * time.Second)
	r.reply(r.asked(anchor.Acquire), minuteLease)
	r.skip(-time.Hour)
	require.Empty(t, r.Goals()[0].Reason)
}

func TestWithTheAnchorDownOnlyStrictGoalsWait(t *testing.T) {
	loose := hole("the rest")
	r := anchored(t)
	r.read([]node.Goal{strictGoal, loose})
	first := r.asked(anchor.Acquire)
	r.reply(first, anchor.Answer{Refusal: anchor.Unavailable, Reason: "no route"})
	require.Equal(t, []crdt.Task{loose.Task}, r.attempting())
	require.Equal(t, []string{"strict goals wait (1): no route"}, r.Status().Reasons)
	r.wait(time.Second)
	require.Equal(t, first, r.asked(anchor.Acquire), "the request may have taken effect, so it is repeated")
}

func TestAPeersLateEvidenceIsCheckedAndSalvagedWithoutARun(t *testing.T) {
	r := anchored(t)
	late := r.proofBy("peer", strictGoal)
	r.read([]node.Goal{strictGoal}, heard(late))
	r.acceptOffer()
	require.Empty(t, r.Proofs())
	require.Equal(t, late.ID, *r.asked(anchor.Salvage).Candidate)
	r.step(r.receiptBy("anchor", late.ID))
	require.Equal(t, "peer", r.Proofs()[0].Agent)
	require.Zero(t, r.told(node.NoticeAttempt))
}

func TestOnlyATrustedCharterMakesAGoalStrict(t *testing.T) {
	charter := func(r *rig, signer string) node.Event {
		return heard(signerNamed(signer).Sign(r.now, r.now.Add(time.Hour), crdt.Charter{Term: 1, Strict: []string{"g"}}))
	}
	r := anchored(t)
	r.read([]node.Goal{hole("g")}, charter(r, "successor"))
	require.Len(t, r.attempting(), 1)

	successor := signerNamed("successor").Key()
	r.step(heard(signerNamed("anchor").Sign(r.now, 0, crdt.Succession{Successor: successor})))
	require.Equal(t, []crdt.Key{successor}, r.Anchors())
	require.Empty(t, r.attempting(), "the attempt has no lease")
}

func TestAnOpenMeshsAnchorHearsOfNoUnpushedGoal(t *testing.T) {
	r := anchored(t, func(config *node.Config) { config.Mesh = node.OpenMesh })
	unpushed := strictGoal
	unpushed.Unpushed = true
	r.read([]node.Goal{unpushed})
	require.Empty(t, r.last.Leases.Calls)
	require.Len(t, r.attempting(), 1)
}

func TestAnInvitesStrictGoalsWaitUntilACharterSaysOtherwise(t *testing.T) {
	presumed, err := anchor.CompilePatterns([]string{"g"})
	require.NoError(t, err)
	r := newRig(t, func(config *node.Config) {
		config.Leasing = node.Leasing{Anchors: []crdt.Key{signerNamed("anchor").Key()}, Presumed: presumed}
	})
	r.read([]node.Goal{hole("g")})
	r.reply(r.asked(anchor.Acquire), anchor.Answer{Refusal: anchor.Unavailable})
	require.Empty(t, r.attempting())
	require.Equal(t, []string{"g"}, r.StrictPatterns())

	r.step(heard(signerNamed("anchor").Sign(r.now, r.now.Add(time.Hour), crdt.Charter{Term: 1})))
	require.Empty(t, r.StrictPatterns())
}

func TestANodeNamesTheLeaseThatItHasHeardOf(t *testing.T) {
	r := anchored(t)
	held := crdt.Lease{Subject: strictGoal.Subject, Slot: 1, Epoch: 5, Profile: crdt.Person, State: crdt.LeaseActive, Deadline: r.now.Add(time.Hour)}
	r.read([]node.Goal{strictGoal}, heard(signerNamed("anchor").Sign(r.now, held.Deadline, crdt.Grant{Leases: []crdt.Lease{held}})))
	require.Equal(t, held.Epoch, r.asked(anchor.Acquire).Known)
}

func TestALeaseShowsOnEveryHoleOfItsDeclaration(t *testing.T) {
	r, inner := anchored(t), hole("strict.step#5b45e0")
	held := crdt.Lease{Subject: strictGoal.Subject, Slot: 1, Epoch: 5, Profile: crdt.Person, State: crdt.LeaseActive, Deadline: r.now.Add(time.Hour)}
	announced := func() node.Event {
		return heard(signerNamed("anchor").Sign(r.now, held.Deadline, crdt.Grant{Leases: []crdt.Lease{held}}))
	}
	r.read([]node.Goal{inner})
	r.reply(r.asked(anchor.Acquire), anchor.Answer{Refusal: anchor.Held, Reason: "held"})
	r.step(announced())
	require.Equal(t, node.Claimed, r.state(inner))
	require.Equal(t, held.Epoch, r.KnownLease(inner.Task))

	held.State = crdt.LeaseEnded
	r.step(announced())
	require.Equal(t, inner.Task, r.asked(anchor.Acquire).Task)
}

func TestAnAnchorsLastWordStandsUntilItRetires(t *testing.T) {
	presumed, err := anchor.CompilePatterns([]string{"as the invite says"})
	require.NoError(t, err)
	signer := signerNamed("anchor")
	var config node.Config
	r := newRig(t, func(c *node.Config) {
		c.Leasing = node.Leasing{Anchors: []crdt.Key{signer.Key()}, Presumed: presumed}
		config = *c
	})
	first := signer.Sign(r.now, r.now.Add(time.Hour), crdt.Charter{Term: 1, Strict: []string{"first"}})
	last := signer.Sign(r.now, r.now.Add(2*time.Hour), crdt.Charter{Term: 2, Strict: []string{"last"}})
	r.read(nil, heard(first, last))
	r.now = r.now.Add(crdt.MaxLife)
	r.step()
	require.Equal(t, []string{"last"}, r.StrictPatterns())
	require.Contains(t, r.last.Write.Drop, first.ID)
	require.NotContains(t, r.last.Write.Drop, last.ID)

	restarted := node.New(config, crdt.Snapshot{Records: []*crdt.Record{last}})
	require.Empty(t, restarted.Step(r.now).Write.Drop)
	require.Equal(t, []string{"last"}, restarted.StrictPatterns())

	retirement := heard(signer.Sign(r.now, 0, crdt.Succession{Successor: signer.Key()}))
	require.Contains(t, restarted.Step(r.now, retirement).Write.Drop, last.ID)
	newcomer := node.New(config, crdt.Snapshot{})
	newcomer.Step(r.now, retirement)
	require.Empty(t, append(restarted.StrictPatterns(), newcomer.StrictPatterns()...))
}
