package daemon

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/node"
)

func TestAStepsWriteIsOnDiskBeforeItsOtherEffects(t *testing.T) {
	repo := t.TempDir() // of unsorry's layout, which starts no Lean
	require.NoError(t, os.MkdirAll(filepath.Join(repo, "goals", "g.aisp"), 0o700))
	var seen []string
	var d *Daemon
	look := func(effect string) {
		saved, err := d.store.Load()
		require.NoError(t, err)
		seen = append(seen, fmt.Sprint(effect, " saw ", len(saved.Records)+len(saved.Withheld)))
	}
	d, err := Open(t.Context(), Options{Repo: repo, Data: t.TempDir()}, func(_ context.Context, d *Daemon, _ *node.Config) error {
		d.onEffects(func(node.Effects) { look("a service") })
		return nil
	})
	require.NoError(t, err)
	announce := func(successor crdt.Key) error {
		_, err := d.step(t.Context(), []input{
			{query: func(*node.Node) { look("a query") }}, {event: node.Announce{Body: crdt.Succession{Successor: successor}}},
		})
		return err
	}

	require.NoError(t, announce(crdt.Key{1}))
	require.Equal(t, []string{"a service saw 1", "a query saw 1"}, seen)
	require.NoError(t, d.Close())
	require.Error(t, announce(crdt.Key{2}))
	require.Len(t, seen, 2, "a step whose write fails has no other effect")
}

func TestAFullDiskFailsWhatTheUserAskedFor(t *testing.T) {
	d := &Daemon{}
	require.NoError(t, TolerateFullDisk(t.Context(), d, nil))
	require.True(t, d.loop.mayGoUnsaved(store.ErrFull, []node.Event{node.Checked{}}))
	for _, asked := range []node.Event{node.Announce{}, node.Signed{}, node.Forget{}, node.Offered{}, node.Solved{}, node.Drop{}} {
		require.False(t, d.loop.mayGoUnsaved(store.ErrFull, []node.Event{node.Checked{}, asked}), "%T", asked)
	}
}
