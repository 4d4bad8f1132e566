package daemon

import (
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// startAnchorIn returns the options with which an anchor would run in dir.
func startAnchorIn(t *testing.T, dir string, chosen AnchorOptions) Options {
	chosen.Serve = true
	d := &Daemon{home: home{dir: dir}, options: Options{Anchor: chosen}}
	require.NoError(t, d.recallAnchor())
	require.NoError(t, d.rememberAnchor())
	return d.options
}

func TestAnAnchorKeepsEachFlagUntilItIsGivenAgainOrForgotten(t *testing.T) {
	dir := t.TempDir()
	start := func(chosen AnchorOptions) AnchorFlags { return startAnchorIn(t, dir, chosen).Anchor.AnchorFlags }
	first := AnchorFlags{Strict: []string{"A:*"}, Claimers: []crdt.Key{{1}}, Attempts: 5}
	start(AnchorOptions{AnchorFlags: first})
	require.Equal(t, first, start(AnchorOptions{}))
	first.Strict = []string{"B:*"}
	require.Equal(t, first, start(AnchorOptions{AnchorFlags: AnchorFlags{Strict: first.Strict}}))
	require.Zero(t, start(AnchorOptions{Forget: true}))
	require.Zero(t, start(AnchorOptions{}))
}

func TestAnAnchorRestartsOnTheSameLedgerAndGoals(t *testing.T) {
	dir, other := t.TempDir(), []crdt.Key{{1}}
	t.Chdir(dir)
	startAnchorIn(t, dir, AnchorOptions{Store: "etcd://host:2379?ca=my ca.pem", Trust: other, AnchorFlags: AnchorFlags{Follow: new(true)}})
	again := startAnchorIn(t, dir, AnchorOptions{})
	require.Equal(t, "etcd://host:2379?ca="+dir+"/my+ca.pem", again.Anchor.Store)
	require.Equal(t, other, again.Anchor.Trust)
	require.True(t, again.Follow.Enabled)

	require.False(t, startAnchorIn(t, dir, AnchorOptions{AnchorFlags: AnchorFlags{Follow: new(false)}}).Follow.Enabled)
	require.False(t, startAnchorIn(t, dir, AnchorOptions{}).Follow.Enabled)
	require.Equal(t, again.Anchor.Store, startAnchorIn(t, dir, AnchorOptions{Forget: true}).Anchor.Store)
}

func TestNoSecondLedgerIsStartedUnasked(t *testing.T) {
	d := &Daemon{home: home{dir: t.TempDir(), key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}}
	require.NoError(t, d.checkOneLedger([]crdt.Key{d.key()}))
	require.ErrorContains(t, d.checkOneLedger([]crdt.Key{d.key(), {1}}), "two ledgers")
	require.NoError(t, d.rememberAnchor()) // as one on etcd did before stores were remembered
	require.ErrorContains(t, d.checkOneLedger(nil), "give the --store")
	d.options.Anchor.Store = "badger"
	require.NoError(t, d.checkOneLedger([]crdt.Key{{1}}))
}

func TestAStrictPatternThatNamesNoGoalIsFound(t *testing.T) {
	left := newUnmatched([]string{"A.Hard:*", "A.hard:*", "A.Hard:bound", "A.Hard:boun"})
	left.strike([]anchor.Goal{{Subject: crdt.Subject{Task: "A.Hard:bound#5a1c"}}})
	require.Len(t, left, 2)
	require.NotContains(t, left, "A.Hard:*")
}

func TestAnAnchorThatHasLostItsFlagsFreesNoGoalUnasked(t *testing.T) {
	d := &Daemon{home: home{dir: t.TempDir()}, options: Options{Anchor: AnchorOptions{Serve: true}}}
	require.NoError(t, os.Mkdir(filepath.Join(d.home.dir, ledgerFolder), 0o700))
	require.ErrorContains(t, d.recallAnchor(), "--forget")
	startAnchorIn(t, d.home.dir, AnchorOptions{Forget: true})
	require.NoError(t, d.recallAnchor())
}

func TestARunTrustsTheLastRunsAnchorsUntilItIsGivenOthers(t *testing.T) {
	dir := t.TempDir()
	run := func(trust []crdt.Key) []crdt.Key {
		d := &Daemon{home: home{dir: dir}, options: Options{Workers: 1, Anchor: AnchorOptions{Trust: trust}}}
		require.NoError(t, d.recallAnchor())
		return d.options.Anchor.Trust
	}
	run([]crdt.Key{{1}})
	require.Equal(t, []crdt.Key{{1}}, run(nil))
	run([]crdt.Key{})
	require.Empty(t, run(nil))
}
