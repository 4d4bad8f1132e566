package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/damagetest"
	"github.com/qedmesh/qedmesh/node"
)

const (
	storeLog   = "store/data-0/000000.vlog"
	threeGoals = "theorem one (a : Nat) : a + 0 = a := sorry\ntheorem two (a b : Nat) : a + b = b + a := sorry\ntheorem three (a : Nat) : a ≤ a + 3 := sorry\n"
)

// storedProof is a proof with the bytes that a store holds of it.
type storedProof struct {
	record              *crdt.Record
	source, certificate []byte
}

// storedProofs returns the records of a data directory, and those proofs whose blobs it has.
func storedProofs(t testing.TB, data string) (records []*crdt.Record, proofs map[crdt.Task]storedProof) {
	held, err := store.Open(filepath.Join(data, "store"))
	require.NoError(t, err)
	defer func() { require.NoError(t, held.Close()) }()
	saved, err := held.Load()
	require.NoError(t, err)
	records, proofs = slices.Concat(saved.Records, saved.Withheld), map[crdt.Task]storedProof{}
	for _, record := range records {
		if offer, is := record.Body.(crdt.Candidate); is {
			source, noSource := held.Blob(offer.Source)
			certificate, noCertificate := held.Blob(offer.Certificate)
			if noSource == nil && noCertificate == nil {
				proofs[offer.Subject.Task] = storedProof{record, source, certificate}
			}
		}
	}
	return records, proofs
}

// intactEntries returns the entries of a log that a damaged copy still has, and the others.
func intactEntries(sound, damaged []byte) (intact, touched []byte) {
	starts := append(damagetest.EntryStarts(sound), len(sound))
	for i, start := range starts[:len(starts)-1] {
		if end := starts[i+1]; end <= len(damaged) && bytes.Equal(sound[start:end], damaged[start:end]) {
			intact = append(intact, sound[start:end]...)
		} else {
			touched = append(touched, sound[start:end]...)
		}
	}
	return intact, touched
}

func TestADamagedDataDirectory(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": threeGoals})
	u.run("run", "--until-idle", "--workers", "1", "--no-lan", "--listen", onLoopback).must()
	u.run("pause").must()
	u.run("resume").must()
	before := u.status()
	require.Equal(t, 3, before.Goals[node.Proved])
	records, proofs := storedProofs(t, before.Data)
	log := mustRead(t, before.Data, storeLog)
	at := func(t *testing.T, data string) *user {
		same := u.during(t)
		same.env = append(slices.Clone(u.env), "QEDMESH_DATA="+data, "QEDMESH_REPO="+u.dir)
		return same
	}
	spoilt := damagetest.Fault{Path: storeLog, Kind: damagetest.Flipped, Offset: bytes.Index(log, proofs["Work.A:two"].certificate) + 9}

	faults := damagetest.Plan(t, before.Data, 1, 1)
	for _, fault := range damagetest.Plan(t, before.Data, 2, 4) {
		if fault.Path == storeLog && !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	for _, fault := range faults {
		// Each costs a start of Lean, and only a flipped bit could pass for a reading.
		if strings.HasPrefix(fault.Path, "holes/") && fault.Kind != damagetest.Flipped {
			continue
		}
		t.Run(fault.String(), func(t *testing.T) {
			data := fault.Copy(t, before.Data)
			if strings.HasPrefix(fault.Path, "holes/") {
				require.NoError(t, os.Remove(filepath.Join(data, "goals.list")))
			}
			damagedLog, _ := os.ReadFile(filepath.Join(data, storeLog))
			ran := at(t, data).run("status", "--json")
			progress := strings.Count("\n"+ran.stderr, "\nnote ") // which a slow start of Lean prints
			require.LessOrEqual(t, strings.Count(ran.stderr, "\n")-progress, 1, ran.stderr)
			require.NotRegexp(t, `(?i)badger|checksum|panic|manifest|vlog|invalid character`, strings.ReplaceAll(ran.stderr, data, ""))
			if ran.status != 0 { // a file that cannot be made again
				require.Contains(t, []string{"node.json", "mesh.json", "anchor.json", "trust.json", "pause.json", "store/format"}, fault.Path)
				require.Contains(t, ran.stderr, filepath.Join(data, fault.Path)+" is damaged: ")
				return
			}
			status := decode[daemon.Status](ran)
			if status.Key != before.Key {
				require.Contains(t, ran.stderr, "node.json was missing")
			}
			if fault != (damagetest.Fault{Path: "mesh.json", Kind: damagetest.Deleted}) {
				require.Equal(t, before.Mesh.ID, status.Mesh.ID)
			}
			require.Equal(t, 3, status.Goals[node.Proved]+status.Goals[node.Open])

			intact, touched := intactEntries(log, damagedLog)
			left, whole := storedProofs(t, data)
			for _, record := range records {
				if record.Durable() && bytes.Contains(intact, record.Bytes()) {
					require.Contains(t, left, record)
				}
			}
			untouched := 0
			for _, proof := range proofs {
				// A verdict holds its candidate's id.
				parts := [][]byte{proof.record.Bytes(), proof.source, proof.certificate, proof.record.ID[:]}
				if !slices.ContainsFunc(parts, func(part []byte) bool { return bytes.Contains(touched, part) }) {
					untouched++
				}
			}
			require.GreaterOrEqual(t, status.Goals[node.Proved], untouched)
			require.LessOrEqual(t, status.Goals[node.Proved], len(whole))
			if len(touched) > 0 {
				require.Contains(t, ran.stderr, "the store was damaged")
			}
		})
	}

	t.Run("a lost certificate is found again, and the others export", func(t *testing.T) {
		u := at(t, spoilt.Copy(t, before.Data))
		exported := u.run("export", "--json", "--out", t.TempDir())
		require.Len(t, decode[[]struct{}](exported), 2)
		require.Contains(t, exported.stderr, "lost at least 1 proof file")
		again := u.start("run", "--until-idle", "--workers", "1", "--alone")
		require.Equal(t, 3, again.wait().Proved)
		require.Len(t, again.seen(node.NoticeProved), 1)
		require.Empty(t, again.seen(node.NoticeWarning), "it is said once")
	})

	t.Run("a running node meets the damage, and fetches from its peer", func(t *testing.T) {
		u, peer := u.during(t), u.during(t).fork()
		running := u.start("run", "--workers", "1", "--no-lan")
		u.awaitStatus(func(status daemon.Status) bool { return status.Running && !status.Reading })
		peering := peer.member("--no-lan", "--listen", onLoopback, "--goal", "none", "--invite", u.invite().Invite)
		peering.await(node.NoticeAccepted, 3)
		spoilt.Apply(t, before.Data)
		u.run("export", "--out", t.TempDir(), "Work.A:one").must()
		running.await(node.NoticeAccepted, 1)
		require.Len(t, running.seen(node.NoticeWarning), 1)
		require.Empty(t, running.seen(node.NoticeAttempt))
	})
}
