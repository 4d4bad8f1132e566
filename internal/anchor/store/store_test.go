package store_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/testkit/etcdtest"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func head(value string) anchor.Entry { return anchor.Entry{Key: anchor.HeadKey, Value: []byte(value)} }

func numbered(count int) (entries []anchor.Entry) {
	for i := range count {
		entries = append(entries, anchor.Entry{Key: fmt.Sprintf("t%05d", i), Value: []byte{byte(i), 0, 0xff}})
	}
	return entries
}

// open opens a store, and returns it with what it holds.
func open(t *testing.T, location, dir, mesh string) (store.Store, []anchor.Entry) {
	opened, err := store.Open(location, dir, mesh)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	entries, err := opened.Load(t.Context())
	require.NoError(t, err)
	return opened, entries
}

func TestStores(t *testing.T) {
	keeps := func(t *testing.T, location string) {
		name, _, _ := strings.Cut(location, ":")
		t.Run(name+" keeps writes and deletions", func(t *testing.T) {
			dir := t.TempDir()
			first, entries := open(t, location, dir, t.Name())
			require.Equal(t, name, first.Name())
			require.Empty(t, entries)
			require.NoError(t, first.Commit(t.Context(), append(numbered(900), head("1"))))
			require.NoError(t, first.Commit(t.Context(), []anchor.Entry{head("2"), {Key: "t00899"}}))
			require.NoError(t, first.Commit(t.Context(), nil))
			entries, err := first.Load(t.Context())
			require.NoError(t, err)
			require.Empty(t, entries, "its own writes are not news")
			require.NoError(t, first.Close())

			second, entries := open(t, location, dir, t.Name())
			require.Equal(t, append([]anchor.Entry{head("2")}, numbered(899)...), entries)
			require.False(t, second.LostMemory())
		})
		t.Run(name+" restores once", func(t *testing.T) {
			dir, backup := t.TempDir(), append([]anchor.Entry{head("1")}, numbered(5000)...)
			restore := func() error {
				empty, err := store.Open(location, dir, t.Name())
				require.NoError(t, err)
				defer func() { _ = empty.Close() }()
				return store.Restore(t.Context(), empty, backup)
			}
			require.NoError(t, restore())
			require.ErrorContains(t, restore(), "already holds a ledger")
			_, entries := open(t, location, dir, t.Name())
			require.Equal(t, backup, entries)
		})
	}

	keeps(t, "badger")
	cluster := etcdtest.Start(t, 1, true)
	keeps(t, cluster.Location)
	t.Run("etcd refuses a writer that is behind", func(t *testing.T) {
		a, _ := open(t, cluster.Location, "", "shared")
		b, _ := open(t, cluster.Location, "", "shared")
		nested, _ := open(t, cluster.Location, "", "shared/nested")
		require.NoError(t, nested.Commit(t.Context(), []anchor.Entry{head("other")}))
		for _, write := range [][]anchor.Entry{append([]anchor.Entry{head("1")}, numbered(3)...), {head("2"), numbered(1)[0]}} {
			require.NoError(t, a.Commit(t.Context(), write))
			require.ErrorIs(t, b.Commit(t.Context(), []anchor.Entry{head("lost")}), store.ErrBehind)
			require.ErrorIs(t, b.Commit(t.Context(), nil), store.ErrBehind)
			readNewer, err := b.Load(t.Context())
			require.NoError(t, err)
			require.Equal(t, write, readNewer)
			require.NoError(t, b.Commit(t.Context(), nil))
		}
	})
	t.Run("etcd needs both ends' certificates", func(t *testing.T) {
		noClientCert, _, _ := strings.Cut(cluster.Location, "&")
		base, options, _ := strings.Cut(cluster.Location, "?")
		_, noAuthority, _ := strings.Cut(options, "&")
		for _, location := range []string{base, noClientCert, base + "?" + noAuthority} {
			opened, err := store.Open(location, "", "mesh")
			require.NoError(t, err)
			_, err = opened.Load(t.Context())
			require.ErrorIs(t, err, store.ErrUnavailable)
		}
	})
}

func TestAnAnchorCatchesUpWithoutReadingTheWholeLedger(t *testing.T) {
	cluster := etcdtest.Start(t, 1, false)
	ahead, _ := open(t, cluster.Location, "", "mesh")
	require.NoError(t, ahead.Commit(t.Context(), []anchor.Entry{head("1")}))
	behind, _ := open(t, cluster.Location, "", "mesh")
	lagging, _ := open(t, cluster.Location, "", "mesh")

	// Only a reading of every key finds one that was written without the head.
	stray := anchor.Entry{Key: "unjournalled", Value: []byte("x")}
	require.NoError(t, ahead.Commit(t.Context(), []anchor.Entry{stray}))
	for _, entry := range numbered(70) { // more than a page
		require.NoError(t, ahead.Commit(t.Context(), []anchor.Entry{head(entry.Key), entry}))
	}
	require.NoError(t, ahead.Commit(t.Context(), []anchor.Entry{head("last"), {Key: "t00069"}}))
	want := append([]anchor.Entry{head("last")}, numbered(69)...)
	readNewer, err := behind.Load(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, readNewer)

	second := base64.StdEncoding.EncodeToString([]byte("/qedmesh/mesh//0000000000000002"))
	reply, err := http.Post("http://"+cluster.Addresses[0]+"/v3/kv/deleterange", "application/json", strings.NewReader(`{"key":"`+second+`"}`))
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	readNewer, err = lagging.Load(t.Context())
	require.NoError(t, err)
	require.Equal(t, append(want, stray), readNewer, "with a gap in the journal, it reads all")
	require.NoError(t, lagging.Commit(t.Context(), nil))
}

func TestAMemberWithoutAQuorumVouchesForNothing(t *testing.T) {
	cluster := etcdtest.Start(t, 2, false)
	ledger, _ := open(t, "etcd://"+cluster.Addresses[0], "", "mesh")
	require.NoError(t, cluster.Signal(1, os.Kill))
	require.Eventually(t, func() bool { return errors.Is(ledger.Commit(t.Context(), nil), store.ErrUnavailable) }, time.Minute, 20*time.Millisecond)
}

func TestAFlippedBitIsLostMemory(t *testing.T) {
	dir, spoilt := t.TempDir(), anchor.Entry{Key: "t1", Value: bytes.Repeat([]byte("lease "), 20)}
	running, _ := open(t, "", dir, "")
	require.NoError(t, running.Commit(t.Context(), []anchor.Entry{head("1"), spoilt}))
	require.NoError(t, running.Commit(t.Context(), []anchor.Entry{head("2")}))
	require.NoError(t, running.Close())
	logs, err := filepath.Glob(filepath.Join(dir, "*", "*.vlog"))
	require.NoError(t, err)
	log, err := os.ReadFile(logs[0])
	require.NoError(t, err)
	log[bytes.Index(log, spoilt.Value)]++
	require.NoError(t, os.WriteFile(logs[0], log, 0o600))

	reopened, err := store.Open("", dir, "")
	require.NoError(t, err)
	defer func() { require.NoError(t, reopened.Close()) }()
	require.True(t, reopened.LostMemory(), "the anchor asks before it loads")
	entries, err := reopened.Load(t.Context())
	require.NoError(t, err)
	require.Equal(t, []anchor.Entry{head("2")}, entries)
}

func TestATruncatedLogIsLostMemoryUntilTheNextWrite(t *testing.T) {
	dir, crashed := t.TempDir(), t.TempDir()
	running, _ := open(t, "", dir, "")
	require.NoError(t, running.Commit(t.Context(), []anchor.Entry{head("1")}))
	require.NoError(t, running.Commit(t.Context(), append(numbered(9), head("2"))))
	require.NoError(t, os.CopyFS(crashed, os.DirFS(dir)))
	logs, err := filepath.Glob(filepath.Join(crashed, "*", "*.vlog"))
	require.NoError(t, err)
	info, err := os.Stat(logs[0])
	require.NoError(t, err)
	require.NoError(t, os.Truncate(logs[0], info.Size()-40))

	for _, run := range []struct{ lost, writes bool }{{true, false}, {true, true}, {false, false}} {
		reopened, entries := open(t, "", crashed, "")
		require.Len(t, entries, 10, "the cut took only the batch's end mark")
		require.Equal(t, run.lost, reopened.LostMemory())
		if run.writes {
			require.NoError(t, reopened.Commit(t.Context(), entries))
		}
		require.NoError(t, reopened.Close())
	}
}

func TestBadLocationsAreExplained(t *testing.T) {
	for location, want := range map[string]string{
		"postgres://x":                     "--store must be badger",
		"etcd://":                          "HOST:PORT",
		"etcd://127.0.0.1":                 "HOST:PORT",
		"etcd://127.0.0.1:1?insecure=1":    `no option "insecure"`,
		"etcd://127.0.0.1:1?ca=absent.pem": "absent.pem",
		"etcd://127.0.0.1:1?ca=store.go":   "holds no PEM certificate",
		"etcd://127.0.0.1:1?cert=store.go": "which go together",
	} {
		_, err := store.Open(location, "", "mesh")
		require.ErrorContains(t, err, want)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func TestABackupIsPrivateAndItsDamageIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "é backup")
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	written := store.Backup{Version: 1, Files: map[string][]byte{"node.json": []byte("key")}, Entries: numbered(140_000)}
	require.NoError(t, store.WriteBackup(path, written))
	read, err := store.ReadBackup(path)
	require.NoError(t, err)
	require.Equal(t, written, read)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	require.NoError(t, os.Truncate(path, info.Size()-1))
	_, err = store.ReadBackup(path)
	require.ErrorContains(t, err, "is damaged")
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
}
