package store

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
)

var signer = crdt.NewSigner(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), 1)

func blobOf(number, size int) []byte {
	return append(fmt.Append(nil, number), make([]byte, size)...)
}

func candidate(number int, blob []byte) *crdt.Record {
	hash := crdt.Sum(blob)
	return signer.Sign(crdt.Time(number+1), 0, crdt.Candidate{Subject: crdt.Subject{Task: "A:b"}, Source: hash, Certificate: hash})
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	store, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func reopen(t *testing.T, store *Store) *Store {
	t.Helper()
	require.NoError(t, store.Close())
	return open(t, store.dir)
}

func load(t *testing.T, store *Store) crdt.Snapshot {
	t.Helper()
	snapshot, err := store.Load()
	require.NoError(t, err)
	return snapshot
}

func TestWritesSurviveARestart(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "données [1]", "store"))
	a, b, c, d := candidate(0, nil), candidate(1, nil), candidate(2, nil), candidate(3, nil)
	verdict := crdt.Verdict{Candidate: a.ID, Finding: crdt.BadSource, Reason: "∀"[:2]}
	require.NoError(t, store.Apply(crdt.Write{
		Records:  []*crdt.Record{a, b},
		Withheld: []*crdt.Record{c, d},
		Verdicts: []crdt.Verdict{{Candidate: a.ID}, {Candidate: b.ID}},
		Absences: []crdt.Absence{{Task: "../x", Since: 5}, {Task: "y", Since: 6}},
	}))
	require.NoError(t, store.Apply(crdt.Write{
		Records:  []*crdt.Record{c},
		Drop:     []crdt.Hash{b.ID},
		Verdicts: []crdt.Verdict{verdict},
		Absences: []crdt.Absence{{Task: "y"}},
	}))

	store = reopen(t, store)
	want := crdt.Snapshot{
		Records:  []*crdt.Record{a, c},
		Withheld: []*crdt.Record{d},
		Verdicts: []crdt.Verdict{verdict},
		Absences: []crdt.Absence{{Task: "../x", Since: 5}},
	}
	require.Equal(t, want, load(t, store))
	require.Nil(t, damageOf(t, store))

	require.NoError(t, store.Withhold(func(*crdt.Record) bool { return true }))
	want.Records, want.Withheld = nil, []*crdt.Record{a, c, d}
	require.Equal(t, want, load(t, store))
}

func TestAWriteMayExceedATransaction(t *testing.T) {
	store := open(t, t.TempDir())
	var write crdt.Write
	for i := range 20_000 {
		write.Verdicts = append(write.Verdicts, crdt.Verdict{Candidate: crdt.Sum(blobOf(i, 0))})
	}
	require.NoError(t, store.Apply(write))
	require.Len(t, load(t, store).Verdicts, 20_000)
}

func TestOpenRefuses(t *testing.T) {
	store := open(t, t.TempDir())
	_, err := Open(store.dir)
	require.ErrorIs(t, err, ErrInUse)
	require.Equal(t, fault.Misuse, fault.StatusOf(err))

	require.NoError(t, store.Close())
	require.NoError(t, os.WriteFile(filepath.Join(store.dir, "format"), []byte("2\n"), 0o600))
	_, err = Open(store.dir)
	require.ErrorContains(t, err, "upgrade")
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
}

func TestBlobs(t *testing.T) {
	store := open(t, t.TempDir())
	named, orphan := make([]byte, crdt.MaxBlobBytes), blobOf(1, 10)
	require.ErrorIs(t, store.PutBlobs(append(named, 0)), ErrTooLarge)
	require.NoError(t, store.PutBlobs(named, orphan))

	require.NoError(t, store.Sweep())
	_, err := store.Blob(crdt.Sum(orphan))
	require.NoError(t, err, "a fresh blob waits for its candidate")

	require.NoError(t, store.Apply(crdt.Write{Withheld: []*crdt.Record{candidate(0, named)}}))
	require.NoError(t, store.Sweep())
	_, err = store.Blob(crdt.Sum(orphan))
	require.ErrorIs(t, err, ErrNoBlob)
	got, err := store.Blob(crdt.Sum(named))
	require.NoError(t, err)
	require.True(t, bytes.Equal(named, got))
}

func TestCompactionShrinksTheDiskAndKeepsTheRest(t *testing.T) {
	store := open(t, t.TempDir())
	outbox, key := store.Namespace("outbox"), datastore.NewKey("letter")
	require.NoError(t, outbox.Put(t.Context(), key, []byte("hello")))
	kept := candidate(0, nil)
	write := crdt.Write{Records: []*crdt.Record{kept}}
	for i := range 20 {
		require.NoError(t, store.PutBlobs(blobOf(i, 512<<10)))
		write.DropBlobs = append(write.DropBlobs, crdt.Sum(blobOf(i, 512<<10)))
	}
	require.NoError(t, store.Compact())
	require.Zero(t, store.generation, "nothing is waste yet")

	require.NoError(t, store.Apply(write))
	require.NoError(t, store.Compact())
	size, err := store.Size()
	require.NoError(t, err)
	require.Less(t, size, int64(10<<10))
	require.NoDirExists(t, generationDir(store.dir, 0))

	value, err := outbox.Get(t.Context(), key)
	require.NoError(t, err)
	require.Equal(t, "hello", string(value))
	require.Equal(t, []*crdt.Record{kept}, load(t, reopen(t, store)).Records)
}

func TestNamespacesAreApart(t *testing.T) {
	store, ctx := open(t, t.TempDir()), t.Context()
	ours, a, b := store.Namespace("a"), datastore.NewKey("a"), datastore.NewKey("b")
	require.NoError(t, store.Namespace("ab").Put(ctx, a, []byte("theirs")))
	require.NoError(t, ours.Put(ctx, a, []byte("old")))
	batch, err := ours.Batch(ctx)
	require.NoError(t, err)
	require.NoError(t, batch.Delete(ctx, a))
	require.NoError(t, batch.Put(ctx, b, []byte("new")))
	require.NoError(t, batch.Commit(ctx))

	results, err := ours.Query(ctx, query.Query{})
	require.NoError(t, err)
	entries, err := results.Rest()
	require.NoError(t, err)
	require.Equal(t, []query.Entry{{Key: "/b", Value: []byte("new"), Size: 3}}, entries)
	_, err = ours.Get(ctx, a)
	require.ErrorIs(t, err, datastore.ErrNotFound)
}
