package app

import (
	"bytes"
	"crypto/ed25519"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/datadir"
)

func TestOnlyOwnProofsThatNoPeerCheckedAreSole(t *testing.T) {
	dir, seed, source := t.TempDir(), make([]byte, ed25519.SeedSize), []byte("rfl")
	self := crdt.NewSigner(ed25519.NewKeyFromSeed(seed), 1)
	peer := crdt.NewSigner(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)), 1)
	require.NoError(t, datadir.WriteIdentity(dir, datadir.Identity{Version: 1, Seed: seed, Agent: "self"}))
	proof := func(author *crdt.Signer, task crdt.Task) *crdt.Record {
		return author.Sign(1, 0, crdt.Candidate{Subject: crdt.Subject{Task: task}, Source: crdt.Sum(source), Certificate: crdt.Sum(source)})
	}
	checked := proof(self, "A:checked")
	held, err := store.Open(filepath.Join(dir, datadir.StoreFolder))
	require.NoError(t, err)
	defer func() { require.NoError(t, held.Close()) }()
	require.NoError(t, held.PutBlobs(source))
	require.NoError(t, held.Apply(crdt.Write{Records: []*crdt.Record{
		checked, proof(self, "A:sole"), proof(peer, "A:theirs"),
		peer.Sign(2, 0, crdt.Verification{Task: "A:checked", Candidate: checked.ID, Finding: crdt.Proved}),
	}}))

	texts, err := soleProofs(held, dir)
	require.NoError(t, err)
	require.Equal(t, []string{"-- A:sole\nrfl\n\n"}, texts)
}
