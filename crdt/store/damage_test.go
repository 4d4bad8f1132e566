package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/y"
	"github.com/fxamacker/cbor/v2"
	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/damagetest"
)

const firstLog = "data-0/000000.vlog"

func damageOf(t *testing.T, store *Store) *Damage {
	t.Helper()
	damage, err := store.Damage()
	require.NoError(t, err)
	return damage
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}

// contents returns every entry but the note of damage.
func contents(t *testing.T, store *Store) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, store.scan(query.Query{}, func(entry query.Entry) error {
		found[entry.Key] = string(entry.Value)
		return nil
	}))
	delete(found, damageKey.String())
	return found
}

// crashCopy returns the store's directory as kill -9 would leave it.
func crashCopy(t *testing.T, store *Store) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(store.dir)))
	return dir
}

func saveProof(t *testing.T, store *Store, number int, blob []byte) *crdt.Record {
	record := candidate(number, blob)
	require.NoError(t, store.PutBlobs(blob))
	require.NoError(t, store.Apply(crdt.Write{Records: []*crdt.Record{record}, Verdicts: []crdt.Verdict{{Candidate: record.ID, Finding: crdt.Proved}}}))
	return record
}

// busyStore has proofs, of which some were withheld or dropped later, and an owner's
// key that was overwritten. It was closed once half way, so its index is behind its log.
func busyStore(t *testing.T) *Store {
	store, random := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	for number := range 24 {
		blob := blobOf(number, random.IntN(900))
		record := saveProof(t, store, number, blob)
		switch number % 4 {
		case 1:
			require.NoError(t, store.Apply(crdt.Write{Withheld: []*crdt.Record{record}}))
		case 2:
			require.NoError(t, store.Apply(crdt.Write{Drop: []crdt.Hash{record.ID}, DropBlobs: []crdt.Hash{crdt.Sum(blob)}}))
		case 3:
			require.NoError(t, store.Namespace("ledger").Put(t.Context(), datastore.NewKey("head"), blobOf(number, 40)))
		}
		if number == 11 {
			store = reopen(t, store)
		}
	}
	return store
}

// untouched returns the keys of which no write was changed between two copies of a log.
func untouched(sound, damaged []byte) map[string]bool {
	keys := map[string]bool{}
	for entry := range spans(sound) {
		same := entry.end <= len(damaged) && bytes.Equal(sound[entry.start:entry.end], damaged[entry.start:entry.end])
		if earlier, seen := keys[string(entry.key)]; !seen || earlier {
			keys[string(entry.key)] = same
		}
	}
	return keys
}

func TestDamageCostsOnlyTheEntriesThatItTouches(t *testing.T) {
	running := busyStore(t)
	want, crashed := contents(t, running), crashCopy(t, running)
	require.NoError(t, running.Close())
	formatOne := crashCopy(t, running)
	require.NoError(t, os.Remove(filepath.Join(formatOne, extentName)))

	for name, dir := range map[string]string{"closed": running.dir, "crashed": crashed, "without an extent": formatOne} {
		sound := readFile(t, dir, firstLog)
		faults := slices.Concat(damagetest.Plan(t, dir, 1, 2), slices.DeleteFunc(damagetest.Plan(t, dir, 2, 12),
			func(fault damagetest.Fault) bool { return fault.Path != firstLog }))
		for _, fault := range faults {
			t.Run(name+" "+fault.String(), func(t *testing.T) {
				damaged := fault.Copy(t, dir)
				log, _ := os.ReadFile(filepath.Join(damaged, firstLog))
				store, err := Open(damaged)
				if fault.Path == "format" && err != nil {
					require.ErrorContains(t, err, "delete that file")
					return
				}
				require.NoError(t, err)
				defer func() { require.NoError(t, store.Close()) }()

				got, damage, intact := contents(t, store), damageOf(t, store), untouched(sound, log)
				for key, value := range want {
					if tableOf(key) == records && intact[key] {
						require.Contains(t, got, key)
						require.Equal(t, value[1:], got[key][1:])
					} else if intact[key] {
						require.Equal(t, value, got[key], key)
					}
				}
				for key, value := range got {
					if tableOf(key) == records && strings.HasPrefix(want[key], string(withheld)) {
						require.Equal(t, withheld, value[0], "a withheld record would be shared")
					}
					if _, live := want[key]; !live && (intact[key] || name != "crashed") {
						require.Fail(t, "a deleted entry is back", key)
					}
				}
				if head, kept := got["/owner/ledger/head"]; kept && name != "crashed" {
					require.Equal(t, want["/owner/ledger/head"], head, "an overwritten value is back")
				}
				if bytes.Equal(sound, log) {
					require.Equal(t, want, got)
					require.False(t, damage != nil && damage.Incomplete)
					return
				}
				require.NotNil(t, damage)
				require.True(t, damage.Incomplete || maps.Equal(want, got), "a loss went unreported")
				if fault.Kind != damagetest.Deleted {
					require.Equal(t, log, readFile(t, damage.Aside, "000000.vlog"), "the damaged log was changed")
				}
			})
		}
	}
}

func TestDamageIsReportedUntilForgotten(t *testing.T) {
	store, blob := open(t, t.TempDir()), bytes.Repeat([]byte("proof "), 20)
	spoilt, sound := saveProof(t, store, 0, blob), saveProof(t, store, 1, blobOf(1, 50))
	require.NoError(t, store.Close())
	damagetest.Fault{Path: firstLog, Kind: damagetest.Flipped, Offset: bytes.Index(readFile(t, store.dir, firstLog), blob)}.Apply(t, store.dir)

	for range 2 {
		store = reopen(t, store)
		require.Equal(t, &Damage{Aside: filepath.Join(store.dir, "damaged-0"), Incomplete: true, Lost: map[string]int{"blob": 1}}, damageOf(t, store))
	}
	require.Contains(t, damageOf(t, store).String(), "lost at least 1 proof file")
	require.Equal(t, crdt.Snapshot{Records: []*crdt.Record{spoilt, sound}, Verdicts: []crdt.Verdict{{Candidate: sound.ID, Finding: crdt.Proved}}},
		load(t, store), "a proof without its certificate must not count")
	require.NoError(t, store.ForgetDamage())
	require.Nil(t, damageOf(t, reopen(t, store)))
}

func TestAnInterruptedWriteIsNoDamage(t *testing.T) {
	store := open(t, t.TempDir())
	saveProof(t, store, 0, blobOf(0, 50))
	want, before := contents(t, store), crashCopy(t, store)
	require.NoError(t, store.Apply(crdt.Write{Records: []*crdt.Record{candidate(1, nil), candidate(2, nil)}}))
	start, log := len(readFile(t, before, firstLog)), readFile(t, store.dir, firstLog)

	for _, end := range slices.Concat([]int{start + 1, start + 30, len(log) - 1}, damagetest.EntryStarts(log)) {
		if end > start {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(before)))
			require.NoError(t, os.WriteFile(filepath.Join(dir, firstLog), log[:end], 0o600))
			store := open(t, dir)
			require.Nil(t, damageOf(t, store))
			require.Equal(t, want, contents(t, store))
		}
	}
}

func TestALostFolderIsDamage(t *testing.T) {
	store := open(t, t.TempDir())
	for range 2 { // the first generation, and a later one
		saveProof(t, store, 0, nil)
		require.NoError(t, store.Close())
		require.NoError(t, os.RemoveAll(generationDir(store.dir, store.generation)))
		store = open(t, store.dir)
		require.Equal(t, &Damage{Incomplete: true}, damageOf(t, store))
		require.NoError(t, store.ForgetDamage())
	}
}

func TestDamageToALogOfSeveralFiles(t *testing.T) {
	store := open(t, t.TempDir())
	for number := range 5 {
		saveProof(t, store, number, blobOf(number, crdt.MaxBlobBytes-1))
	}
	crashed := crashCopy(t, store)
	require.Nil(t, damageOf(t, open(t, crashed)))
	require.Zero(t, reopen(t, store).generation)

	starts := damagetest.EntryStarts(readFile(t, crashed, firstLog))
	lastBatch := starts[len(starts)-2]
	rebuilt := open(t, damagetest.Fault{Path: firstLog, Kind: damagetest.Cut, Offset: lastBatch}.Copy(t, crashed))
	require.True(t, damageOf(t, rebuilt).Incomplete)
	require.Len(t, load(t, rebuilt).Verdicts, 4)
}

func TestDamageUnderAnOpenStore(t *testing.T) {
	blob := bytes.Repeat([]byte("proof "), 20)
	for name, meet := range map[string]func(*Store) error{
		"Verify": (*Store).Verify,
		"Blob": func(store *Store) error {
			_, err := store.Blob(crdt.Sum(blob))
			require.ErrorIs(t, err, ErrNoBlob)
			return nil
		},
	} {
		store := open(t, t.TempDir())
		saveProof(t, store, 0, blob)
		saveProof(t, store, 1, blobOf(1, 50))
		damagetest.Fault{Path: firstLog, Kind: damagetest.Flipped, Offset: bytes.Index(readFile(t, store.dir, firstLog), blob)}.Apply(t, store.dir)
		require.NoError(t, meet(store), name)
		require.Len(t, store.Repaired(), 1)
		require.Equal(t, map[string]int{"blob": 1}, damageOf(t, store).Lost)
		saveProof(t, store, 2, blobOf(2, 50))
		require.Len(t, load(t, reopen(t, store)).Verdicts, 2)
	}
}

func TestALogDeletedUnderAnOpenStoreIsSaved(t *testing.T) {
	store := open(t, t.TempDir())
	saveProof(t, store, 0, blobOf(0, 50))
	require.NoError(t, os.Remove(filepath.Join(store.dir, firstLog)))
	saveProof(t, store, 1, blobOf(1, 50))
	require.False(t, damageOf(t, store).Incomplete)
	require.Len(t, load(t, reopen(t, store)).Verdicts, 2)
}

// logEntry encodes an entry as the engine does.
func logEntry(key string, version uint64, value []byte) []byte {
	versioned := y.KeyWithTs([]byte(key), version)
	entry := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(versioned))), uint32(len(value)))
	entry = slices.Concat(entry, make([]byte, 8), []byte{flagInBatch, 0}, versioned, value)
	return binary.BigEndian.AppendUint32(entry, crc32.Checksum(entry, y.CastagnoliCrcTable))
}

func TestAVerdictInsideADamagedBlobIsNotBelieved(t *testing.T) {
	store, offer := open(t, t.TempDir()), candidate(0, nil)
	verdict, err := cbor.Marshal(crdt.Verdict{Candidate: offer.ID, Finding: crdt.Proved})
	require.NoError(t, err)
	require.NoError(t, store.PutBlobs(logEntry(verdicts.key(offer.ID).String(), 1, verdict)))
	require.NoError(t, store.PutBlobs(nil))
	require.NoError(t, store.Apply(crdt.Write{Records: []*crdt.Record{offer}}))
	for _, offset := range []int{3, 7, 20} {
		rebuilt := open(t, damagetest.Fault{Path: firstLog, Kind: damagetest.Flipped, Offset: offset}.Copy(t, store.dir))
		require.Empty(t, load(t, rebuilt).Verdicts)
	}
}

func FuzzSpans(f *testing.F) {
	entry := logEntry("/blob/a", 1, []byte("value"))
	f.Add(slices.Concat(entry, entry[:20], make([]byte, 30), entry))
	f.Fuzz(func(t *testing.T, log []byte) {
		end := 0
		for part := range spans(log) {
			require.Equal(t, end, part.start)
			require.Greater(t, part.end, part.start)
			end = part.end
		}
		require.Len(t, log, end)
		require.LessOrEqual(t, wholeBatches(log), len(log))
	})
}

// BenchmarkOpen opens and reads a sound store of proofs with certificates of 20 kB.
func BenchmarkOpen(b *testing.B) {
	for _, proofs := range []int{150, 5000} {
		dir := b.TempDir()
		store, err := Open(dir)
		require.NoError(b, err)
		var write crdt.Write
		for number := range proofs {
			blob := blobOf(number, 20_000)
			require.NoError(b, store.PutBlobs(blob))
			write.Records = append(write.Records, candidate(number, blob))
		}
		require.NoError(b, store.Apply(write))
		require.NoError(b, store.Close())
		b.Run(fmt.Sprint(proofs), func(b *testing.B) {
			for b.Loop() {
				store, err := Open(dir)
				require.NoError(b, err)
				_, err = store.Load()
				require.NoError(b, err)
				require.NoError(b, store.Close())
			}
		})
	}
}
