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

var (
	active  = []anchor.Phase{anchor.Active}
	revoked = []anchor.Phase{anchor.Revoked}
)

func TestAnAgentsFourClocks(t *testing.T) {
	r := newRig(t, nil)
	r.expect("", "ann", asAgent)
	r.wait(30 * time.Second)
	require.Empty(t, r.phases(), "acknowledgement")

	r.start("ann")
	r.wait(5 * time.Minute)
	require.Equal(t, revoked, r.phases(), "liveness")
	r.expect(anchor.Fenced, "ann", renew)
	r.expect(anchor.Held, "bob", asAgent)
	r.expect("", "ann", release)

	r.start("bob")
	for range 7 {
		r.wait(4 * time.Minute)
		r.expect("", "bob", renew)
	}
	r.wait(4 * time.Minute)
	require.Equal(t, []anchor.Phase{anchor.Stalled}, r.phases(), "progress")
	r.expect(anchor.Stale, "bob", renew)

	for elapsed := 32 * time.Minute; elapsed < 2*time.Hour; elapsed += 4 * time.Minute {
		r.expect("", "bob", anchor.Request{Op: anchor.Renew, Note: "one more lemma"})
		r.wait(4 * time.Minute)
	}
	require.Empty(t, r.phases(), "hard deadline")
	r.expect(anchor.Fenced, "bob", renew)
}

func TestAPersonChecksInEveryTwoDaysWithADayOfGrace(t *testing.T) {
	r := newRig(t, nil)
	r.expect("", "ann", asPerson)
	r.wait(3*day - time.Second)
	r.expect("", "ann", renew)
	r.wait(3 * day)
	require.Equal(t, revoked, r.phases())
	r.expect("", "anchor", anchor.Request{Op: anchor.Resolve})

	epoch := r.expect("", "bob", asPerson).Lease.Epoch
	r.expect(anchor.Fenced, "anchor", anchor.Request{Op: anchor.Resolve})
	r.expect("", "anchor", anchor.Request{Op: anchor.Resolve, Epoch: epoch})
	r.expect(anchor.Fenced, "bob", release)
}

// etcd #11456: a grant's reply arrives after the lease expired and was granted again.
func TestAnOldEpochIsRefusedAlsoAfterARestart(t *testing.T) {
	r := newRig(t, nil)
	old := r.start("ann")
	r.wait(2 * time.Hour)
	current := r.start("ann")
	for range 2 {
		r.expect(anchor.Fenced, "ann", anchor.Request{Op: anchor.Renew, Epoch: old})
		r.expect(anchor.Fenced, "ann", anchor.Request{Op: anchor.Release, Epoch: old})
		r.expect(anchor.Fenced, "ann", submit(old, "proof"))
		r.expect("", "ann", anchor.Request{Op: anchor.Renew, Epoch: current})
		r.restart(time.Second)
	}
	require.Empty(t, r.receipts())
}

// etcd #9888: a dead holder's 60 s lease, and a server that restarts every 20 s.
func TestRestartsDoNotStretchALease(t *testing.T) {
	for name, jump := range map[string]time.Duration{"sound clock": 0, "clock set back at each start": -time.Hour} {
		for _, profile := range []crdt.Profile{crdt.Agent, crdt.Person} {
			t.Run(name+", "+string(profile), func(t *testing.T) {
				r := newRig(t, nil)
				r.expect("", "ann", anchor.Request{Op: anchor.Acquire, Profile: profile, TTL: time.Minute})
				r.expect("", "ann", renew)
				for range 3 {
					require.Equal(t, active, r.phases())
					r.wait(20 * time.Second)
					r.restart(jump)
				}
				require.Equal(t, revoked, r.phases())
			})
		}
	}
}

func TestAClockThatJumpsFreesNoSlotEarly(t *testing.T) {
	r := newRig(t, nil)
	r.start("ann")
	r.clock.Wall = r.clock.Wall.Add(365 * day)
	r.wait(time.Minute)
	require.Equal(t, active, r.phases(), "while running, the wall clock does not count")

	r.restart(365 * day)
	require.Equal(t, revoked, r.phases(), "the holder may be running for one more period")
	r.wait(time.Minute)
	r.restart(365 * day)
	require.Empty(t, r.phases(), "but that is allowed for only once")
}

func TestAPersonIsExcusedOnceForTheAnchorsDowntime(t *testing.T) {
	r := newRig(t, nil)
	r.expect("", "ann", asPerson)
	r.restart(5 * day)
	require.Equal(t, active, r.phases())
	r.restart(2 * day)
	require.Equal(t, revoked, r.phases())
}

func TestTermsPassTheStoreTheClockAndTheMesh(t *testing.T) {
	r := newRig(t, func(p *anchor.Policy) { p.Attempts = 10 })
	var last crdt.Epoch
	next := func() {
		epoch := r.start("ann")
		require.Greater(t, epoch, last)
		require.Less(t, epoch, crdt.Epoch(1<<53))
		last = epoch
		r.expect("", "ann", release)
	}
	next()
	r.restart(-day)
	next()
	clear(r.store)
	r.restart(day + time.Second)
	next()
	clear(r.store)
	mesh := slices.Clone(r.published)
	r.restart(-day)
	r.step(mesh)
	r.expect(anchor.Recovering, "ann", asAgent)
	r.wait(5 * time.Minute)
	r.expect("", "anchor", reopen)
	next()
}

func TestLostMemoryRelearnsPeopleAndWaitsOutAgents(t *testing.T) {
	for name, lose := range map[string]func(r *rig, backup []anchor.Entry, old map[string][]byte){
		"restore": func(r *rig, backup []anchor.Entry, _ map[string][]byte) {
			clear(r.store)
			for _, entry := range backup {
				r.store[entry.Key] = entry.Value
			}
		},
		"truncated log": func(r *rig, _ []anchor.Entry, old map[string][]byte) { r.store, r.config.LostMemory = old, true },
		"copied files":  func(r *rig, _ []anchor.Entry, old map[string][]byte) { r.store = old },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			backup, old := r.ledger.Backup(), maps.Clone(r.store)
			person := r.expect("", "pat", on(otherGoal, asPerson)).Lease.Epoch
			agent := r.start("ann")
			mesh := slices.Clone(r.published)
			lose(r, backup, old)
			r.restart(time.Second)
			r.config.LostMemory = false
			r.step(mesh)

			r.wait(4 * time.Minute)
			r.restart(day)
			r.step(mesh)
			r.expect(anchor.Recovering, "pat", on(otherGoal, renew))
			r.expect(anchor.Recovering, "bob", asAgent)
			r.wait(time.Minute)
			require.Equal(t, person, r.expect("", "pat", on(otherGoal, renew)).Lease.Epoch)
			r.expect(anchor.Held, "bob", on(otherGoal, asAgent))
			r.expect(anchor.Fenced, "ann", submit(agent, "proof"))
			r.expect(anchor.Recovering, "bob", asAgent)
			r.expect("", "anchor", reopen)
			r.start("bob")

			r.restart(time.Second)
			r.step(r.published)
			r.expect("", "bob", renew)
		})
	}
}

func TestALeaseThatOnlyItsCallerRemembersIsNotGrantedAgain(t *testing.T) {
	r := newRig(t, nil)
	old := maps.Clone(r.store)
	epoch := r.expect("", "pat", asPerson).Lease.Epoch
	mesh := slices.Clone(r.published)
	r.store, r.config.LostMemory = old, true
	r.restart(time.Second)
	r.wait(time.Hour)

	take, checkIn := asPerson, renew
	take.Known, checkIn.Known, checkIn.ID = epoch, epoch, 1000
	r.expect(anchor.Relearning, "bob", take)
	r.expect(anchor.Relearning, "pat", checkIn)
	r.step(mesh)
	r.expect(anchor.Held, "bob", take)
	require.Equal(t, epoch, r.expect("", "pat", checkIn).Lease.Epoch)
}

func TestNoEpochRepeatsAfterARestoreWithNoMeshAndAClockThatIsBehind(t *testing.T) {
	r := newRig(t, nil)
	old := maps.Clone(r.store)
	var last crdt.Epoch
	for range 3000 { // more than a millisecond's worth
		last = r.expect("", "ann", asAgent).Lease.Epoch
		r.expect("", "ann", release)
	}
	r.store, r.config.LostMemory = old, true
	r.restart(-day)
	r.wait(5 * time.Minute)
	r.expect("", "anchor", reopen)
	require.Greater(t, r.start("bob"), last)
}

func TestAnchorsOnSeparateStoresStopWhenTheyMeet(t *testing.T) {
	for _, copied := range []bool{false, true} {
		a, b := newRig(t, nil), newRig(t, nil)
		if b.config.Incarnation = 100; copied {
			b.store = maps.Clone(a.store)
		}
		b.published = nil
		b.restart(time.Second)
		require.Empty(t, b.step(a.published).Rival, "a predecessor is no rival")
		a.step(b.published)
		b.step(a.published)
		a.step(b.published)
		a.expect(anchor.Stopped, "ann", asAgent)
		b.expect(anchor.Stopped, "ann", asAgent)

		a.restart(time.Minute)
		require.Empty(t, a.step(slices.Concat(a.published, b.published)).Rival)
	}
}

func TestTheOlderOfTwoAnchorsStopsWithoutAnExchange(t *testing.T) {
	older, newer := newRig(t, nil), newRig(t, nil)
	newer.restart(time.Minute)
	older.wait(time.Minute)
	require.NotEmpty(t, older.step(newer.published[1:]).Rival)
	require.NotEmpty(t, newer.step(older.published[1:]).Rival)
}

func TestANewKeySignsTheOldReceiptsAgain(t *testing.T) {
	r := newRig(t, nil)
	r.expect("", "ann", submit(r.start("ann"), "proof"))
	succession := []*crdt.Record{{Author: anchorKey, Body: crdt.Succession{Successor: keyOf("new")}}}
	require.Contains(t, r.step(succession).Rival, "retired")

	want := r.receipts()
	r.config.Key, r.published = keyOf("new"), nil
	for range 2 {
		r.restart(0)
		r.step(succession)
		require.Equal(t, want, r.receipts())
	}
}

func TestANewerLedgerIsRefused(t *testing.T) {
	err := newRig(t, nil).ledger.Load([]anchor.Entry{{Key: anchor.HeadKey, Value: []byte{0xa1, 1, 2}}})
	require.ErrorIs(t, err, anchor.ErrNewerFormat)
}
