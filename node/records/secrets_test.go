package records_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
)

func TestWhatWasMadeFromADraftIsSharedOnlyWithThatDraft(t *testing.T) {
	committed := goals.Spec{Subject: crdt.Subject{Task: "g"}, Broken: true, Draft: "by my_idea"}
	typed, retyped, restated, discarded := committed, committed, committed, goals.Spec{Subject: committed.Subject}
	typed.Uncommitted, retyped.Draft, restated.Binding = true, "by other", crdt.Hash{1}

	k := parts.New("self")
	g := k.Goals.Put(nil, typed)
	k.Store.PublishAbout(g, crdt.Candidate{Subject: g.Subject}, step.Never)
	k.Store.PublishAbout(g, crdt.Failure{Subject: g.Subject, Lane: "tactics", Lesson: "my_idea failed"}, k.Now.Add(crdt.MaxFailureLife))
	displaced, _ := k.Goals.Displaced(nil, discarded)
	require.Same(t, g, displaced, "an attempt that ends later must still count as the draft's")

	disk, err := store.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, disk.Close()) })
	require.NoError(t, disk.Apply(k.Out.Write))
	saved, err := disk.Load()
	require.NoError(t, err)
	restarted := records.New(k.Env, k.Goals, k.Anchors, records.Quota{}, records.OwnKeys{k.Key}, nil, saved)

	for _, s := range []*records.Store{k.Store, restarted} {
		for _, spec := range []goals.Spec{typed, discarded, retyped, restated} {
			k.Goals.Put(nil, spec)
			require.False(t, s.Screen(), "%+v", spec)
		}
		k.Mesh = step.OpenMesh
		s.ShareUpstream(k.Goals.Put(nil, discarded))
		require.Zero(t, s.Shared.Len())

		k.Mesh = step.Private
		k.Goals.Put(nil, committed)
		require.True(t, s.Screen())
		require.Equal(t, 2, s.Shared.Len())
	}
}
