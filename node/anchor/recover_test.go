package anchor_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

var reopen = anchor.Request{Op: anchor.Reopen}

// forgetLease has pat lease the usual goal, and the store go back to before that. It returns what the mesh heard.
func forgetLease(r *rig) (mesh []*crdt.Record) {
	old := maps.Clone(r.store)
	r.config.Witnessed = r.expect("", "pat", asPerson).Lease.Epoch
	mesh, r.store = slices.Clone(r.published), old
	r.restart(time.Second)
	return mesh
}

func TestNothingIsGrantedWhileAForgottenLeaseMayLast(t *testing.T) {
	r := newRig(t, nil)
	forgetLease(r)
	require.Contains(t, r.expect(anchor.Recovering, "pat", renew).Reason, "may have lost")
	require.Contains(t, r.expect(anchor.Recovering, "bob", asPerson).Reason, "until 2027-01-15")
	for range 13 {
		r.wait(day)
		r.restart(time.Minute)
		require.Contains(t, r.expect(anchor.Recovering, "bob", asPerson).Reason, "anchor reopen")
		r.expect(anchor.Recovering, "bob", anchor.Request{Op: anchor.Salvage, Profile: crdt.Agent, Candidate: &crdt.Hash{1}})
	}
	r.restart(365 * day)
	r.expect(anchor.Recovering, "bob", asPerson) // that may have been a clock's jump
	r.wait(day)
	r.expect("", "bob", asPerson)
}

func TestTheWaitCoversLeasesOfAnEarlierPolicy(t *testing.T) {
	r := newRig(t, nil)
	r.expect("", "ann", on(otherGoal, asPerson))
	r.policy.Person.Deadline = time.Hour
	forgetLease(r)
	r.wait(13 * day)
	r.expect(anchor.Recovering, "bob", asPerson)
}

func TestOnlyAnOperatorEndsTheWaitAndNotForAgents(t *testing.T) {
	r := newRig(t, nil)
	forgetLease(r)
	r.expect(anchor.Forbidden, "bob", reopen)
	require.Contains(t, r.expect("", "anchor", reopen).Reason, "grants leases from")
	r.expect(anchor.Recovering, "bob", asPerson)
	r.wait(5 * time.Minute)
	r.expect("", "bob", asPerson)
}

func TestAHolderWhoIsDisplacedIsToldWhy(t *testing.T) {
	for _, hole := range []crdt.Task{goal, firstHole} {
		r := newRig(t, nil)
		mesh := forgetLease(r)
		r.wait(time.Hour)
		r.expect("", "anchor", reopen)
		r.edit(hole)
		r.expect("", "bob", on(hole, asPerson))
		r.step(mesh)
		require.Contains(t, r.expect(anchor.Fenced, "pat", renew).Reason, "the anchor lost part of its ledger, and the slot was granted again")
		r.expect("", "bob", renew)
	}
}

func TestADamagedStoreMayLackItsHead(t *testing.T) {
	r := newRig(t, nil)
	epoch := r.expect("", "pat", asPerson).Lease.Epoch
	delete(r.store, anchor.HeadKey)
	r.config.LostMemory = true
	r.restart(-day)
	r.wait(5 * time.Minute)
	r.expect("", "anchor", reopen)
	require.Equal(t, epoch, r.expect("", "pat", renew).Lease.Epoch)
	require.Greater(t, r.expect("", "bob", on(otherGoal, asPerson)).Lease.Epoch, epoch)
	for i, event := range r.do("anyone", anchor.Request{Op: anchor.Events}).Events {
		require.EqualValues(t, i+1, event.ID)
	}
}

func TestAnAnchorServesNobodyWhoHasHeardOfItsTwin(t *testing.T) {
	original, twin := newRig(t, nil), newRig(t, nil)
	original.expect("", "pat", asPerson)
	twin.restart(time.Minute)
	checkIn := renew
	checkIn.Term = twin.step(nil).Epoch
	original.expect(anchor.Relearning, "pat", checkIn)
}
