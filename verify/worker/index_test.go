package worker

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

func TestTheIndexIsComputedOnceAndShared(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "lemmas [1]")
	p, err := NewPool(t.Context(), Config{Toolchain: findLean(t), Supervisor: &sandbox.Supervisor{}, Indexes: folder, Workers: 4})
	require.NoError(t, err)
	indexed := func(role Role) *Worker {
		w, err := p.Acquire(t.Context(), role, Imports{Header: ParseHeader("")}, "")
		require.NoError(t, err)
		require.NoError(t, w.LoadIndex(t.Context(), sandbox.Limits{}))
		return w
	}
	var slot indexSlot
	stat := func() os.FileInfo {
		info, err := os.Stat(slot.find())
		require.NoError(t, err)
		return info
	}

	slot = indexed(Quarantine).index
	slot.folder = folder
	require.Empty(t, slot.find(), "what has seen a peer's text computes none for others")
	indexed(Elaborator)
	first := stat()
	indexed(Elaborator)
	require.True(t, os.SameFile(first, stat()))

	// A reader ranks with it, and can neither change it nor put another beside it.
	w := indexed(Quarantine)
	text := fmt.Sprintf("#eval IO.FS.writeFile %q \"\"\n#eval IO.FS.writeFile %q \"\"\nexample (a b : Nat) : a.gcd b = b.gcd a := sorry\n", slot.find(), slot.path(0))
	var found struct {
		Holes  []struct{ Start int }
		Errors []string
	}
	call := func(op Op, body string, result any) {
		_, err := w.Call(t.Context(), op, json.RawMessage(body), result, sandbox.Limits{})
		require.NoError(t, err)
	}
	source, err := json.Marshal(Setup{}.Source("A.lean", text))
	require.NoError(t, err)
	call(OpHoles, fmt.Sprintf(`{"version": "1", "project": [], "broken": false, "source": %s}`, source), &found)
	require.Len(t, found.Errors, 2)
	call(OpOpen, `{"version": "1", "last": 999, "sketches": []}`, new(bool))
	var premises []struct{ Name string }
	call(OpSearch, fmt.Sprintf(`{"hole": %d, "path": [], "question": "premises", "tactic": "", "heartbeats": 0}`, found.Holes[0].Start), &premises)
	require.Contains(t, premises, struct{ Name string }{"Nat.gcd_comm"})
	require.True(t, os.SameFile(first, stat()))

	path := slot.find()
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.WriteFile(path, []byte("damaged"), 0o600))
	indexed(Elaborator)
	require.Equal(t, first.Size(), stat().Size())

	require.NoError(t, p.Close())
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, left, 1, "no draft stays")
}

func TestARebuiltImportChangesTheStamp(t *testing.T) {
	olean := filepath.Join(t.TempDir(), `a "b".olean`)
	require.NoError(t, os.WriteFile(olean, nil, 0o600))
	for _, form := range []string{`{"A": [%q]}`, `{"A": [[%q], []]}`} { // before Lean 4.33, and since
		var arts Artifacts
		require.NoError(t, json.Unmarshal(fmt.Appendf(nil, form, olean), &arts))
		require.NoError(t, os.Chtimes(olean, time.Unix(1, 0), time.Unix(1, 0)))
		before := arts.stamp()
		require.NoError(t, os.Chtimes(olean, time.Unix(2, 0), time.Unix(2, 0)))
		require.NotEqual(t, before, arts.stamp())
	}
}

func TestIndexesArePrunedByUseAndRoom(t *testing.T) {
	folder := t.TempDir()
	for name, age := range map[string]time.Duration{
		"a.index": time.Minute, "b.index": time.Hour, "c.index": 2 * time.Hour, "draft-live": 3 * time.Hour, "draft-dead": 2 * abandonedAfter,
	} {
		path := filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(path, make([]byte, 10), 0o600))
		require.NoError(t, os.Chtimes(path, time.Now().Add(-age), time.Now().Add(-age)))
	}
	pruneIndexes(folder, 25)
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	var left []string
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	require.Equal(t, []string{"a.index", "b.index", "draft-live"}, left)
}

func TestTheDraftOfAKilledProcessIsRemoved(t *testing.T) {
	ended := exec.CommandContext(t.Context(), "git", "--version")
	require.NoError(t, ended.Run())
	folder := t.TempDir()
	orphan, live := filepath.Join(folder, fmt.Sprintf(draftFormat, ended.Process.Pid)+"1"), filepath.Join(folder, draftPrefix()+"1")
	require.NoError(t, errors.Join(os.Mkdir(orphan, 0o700), os.Mkdir(live, 0o700)))
	pruneIndexes(folder, maxIndexBytes)
	require.NoDirExists(t, orphan)
	require.DirExists(t, live)
}
