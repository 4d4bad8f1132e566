package anchordir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
)

func resume(t *testing.T, path string, options Options) (*Dir, error) {
	d, err := Open(path, options)
	require.NoError(t, err)
	return d, d.Resume(true, func(string) {})
}

// startAnchorIn returns the options with which an anchor would run in a data directory.
func startAnchorIn(t *testing.T, path string, options Options) Options {
	options.Serve = true
	d, err := resume(t, path, options)
	require.NoError(t, err)
	require.NoError(t, d.Remember())
	return d.Options
}

func TestAnAnchorKeepsEachFlagUntilItIsGivenAgainOrForgotten(t *testing.T) {
	dir := t.TempDir()
	start := func(options Options) Flags { return startAnchorIn(t, dir, options).Flags }
	first := Flags{Strict: []string{"A:*"}, Claimers: []crdt.Key{{1}}, Attempts: 5}
	start(Options{Flags: first})
	require.Equal(t, first, start(Options{}))
	first.Strict = []string{"B:*"}
	require.Equal(t, first, start(Options{Flags: Flags{Strict: first.Strict}}))
	require.Zero(t, start(Options{Forget: true}))
	require.Zero(t, start(Options{}))
}

func TestAnAnchorRestartsOnTheSameLedgerAndGoals(t *testing.T) {
	dir, other := t.TempDir(), []crdt.Key{{1}}
	t.Chdir(dir)
	startAnchorIn(t, dir, Options{Store: "etcd://host:2379?ca=my ca.pem", Trust: other, Flags: Flags{Follow: new(true)}})
	again := startAnchorIn(t, dir, Options{})
	require.Equal(t, "etcd://host:2379?ca="+dir+"/my+ca.pem", again.Store)
	require.Equal(t, other, again.Trust)
	require.True(t, *again.Follow)

	require.False(t, *startAnchorIn(t, dir, Options{Flags: Flags{Follow: new(false)}}).Follow)
	require.Nil(t, startAnchorIn(t, dir, Options{}).Follow)
	require.Equal(t, again.Store, startAnchorIn(t, dir, Options{Forget: true}).Store)
}

func TestNoSecondLedgerIsStartedUnasked(t *testing.T) {
	d, self := &Dir{path: t.TempDir()}, crdt.Key{2}
	require.NoError(t, d.CheckOneLedger(self, []crdt.Key{self}))
	require.ErrorContains(t, d.CheckOneLedger(self, []crdt.Key{self, {1}}), "two ledgers")
	require.NoError(t, d.Remember()) // as one on etcd did before stores were remembered
	require.ErrorContains(t, d.CheckOneLedger(self, nil), "give the --store")
	d.Store = "badger"
	require.NoError(t, d.CheckOneLedger(self, []crdt.Key{{1}}))
}

func TestAnAnchorThatHasLostItsFlagsFreesNoGoalUnasked(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ledgerFolder), 0o700))
	_, err := resume(t, dir, Options{Serve: true})
	require.ErrorContains(t, err, "--forget")
	startAnchorIn(t, dir, Options{Forget: true})
	startAnchorIn(t, dir, Options{})
}

func TestARunTrustsTheLastRunsAnchorsUntilItIsGivenOthers(t *testing.T) {
	dir := t.TempDir()
	run := func(trust []crdt.Key) []crdt.Key {
		d, err := resume(t, dir, Options{Trust: trust})
		require.NoError(t, err)
		return d.Trust
	}
	run([]crdt.Key{{1}})
	require.Equal(t, []crdt.Key{{1}}, run(nil))
	run([]crdt.Key{})
	require.Empty(t, run(nil))
}
