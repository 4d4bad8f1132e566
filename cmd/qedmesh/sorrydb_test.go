package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/sorrydb"
	"github.com/qedmesh/qedmesh/node"
)

const listed = "theorem wide (𝕜 : Nat) (h : 0 < 𝕜) : 𝕜 ≠ 0 := sorry\r\n" +
	"def data : Nat := sorry\r\n" +
	"theorem pair (n : Nat) : n ≤ n ∧ 0 ≤ n := ⟨sorry, by sorry⟩\r\n" +
	"theorem blocked : data = 0 := sorry\r\n"

func TestSorriesGoOutAndComeBackAsSorryDBHasThem(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": listed})
	u.git("remote", "add", "origin", "git@example.org:owner/work.git")
	u.git("commit", "-q", "--amend", "--no-edit", "--date", "2026-03-04T05:06:07+05:30")
	commit := strings.TrimSpace(u.git("rev-parse", "HEAD"))
	u.write("Work/New.lean", "theorem uncommitted : True := sorry\n")

	exported := u.run("goals", "--sorrydb")
	require.Contains(t, exported.stderr, "Work/New.lean is left out")
	sorries := decode[sorrydb.List](exported).Sorries
	require.Len(t, sorries, 4)
	for _, sorry := range sorries {
		at := sorry.Location
		require.Equal(t, "sorry", string([]rune(strings.Split(listed, "\n")[at.StartLine-1])[at.StartColumn:at.EndColumn]))
	}
	require.Equal(t, "⊢ data = 0", sorries[3].DebugInfo.Goal)
	first := sorries[0]
	require.Equal(t, sorrydb.Repo{Remote: "https://example.org/owner/work", Branch: "main", Commit: commit, LeanVersion: "v4.33.0"}, first.Repo)
	require.Equal(t, sorrydb.DebugInfo{Goal: "𝕜 : Nat\nh : 0 < 𝕜\n⊢ 𝕜 ≠ 0", URL: "https://example.org/owner/work/blob/" + commit + "/Work/A.lean#L1"}, first.DebugInfo)
	require.Equal(t, "2026-03-04T05:06:07+05:30", first.Metadata.BlameDate)
	require.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte("test@example.invalid")))[:12], first.Metadata.BlameEmailHash)

	save := func(sorries ...sorrydb.Sorry) {
		text, err := json.Marshal(sorrydb.List{Sorries: sorries})
		require.NoError(t, err)
		u.write("list.json", string(text))
	}
	proves := func(sorries ...sorrydb.Sorry) []crdt.Task {
		save(sorries...)
		running := u.start("run", "--until-idle", "--workers", "1", "--sorries", "list.json")
		require.Equal(t, 1, running.wait().Goals)
		return goalsOf(running.seen(node.NoticeProved))
	}
	foreign := first
	foreign.Repo = sorrydb.Repo{Remote: "https://example.org/other/work", Commit: strings.Repeat("1", 40)}
	save(foreign)
	u.run("run", "--sorries", "list.json").fails(2, "none of its sorries is in this repository", "example.org/other/work")

	second := proves(foreign, sorries[2])
	require.Len(t, second, 1)
	require.Contains(t, u.run("show", string(second[0])).must().stdout, "0 ≤ n")

	// Another sorry now stands where the listed one stood.
	u.write("Work/A.lean", "theorem ours (𝕜 : Nat) (h : 1 < 𝕜) : 𝕜 ≠ 1 := sorry\r\n"+listed)
	require.Equal(t, []crdt.Task{"Work.A:wide"}, proves(first))
	u.write("Work/A.lean", "theorem ours (𝕜 : Nat) (h : 1 < 𝕜) : 𝕜 ≠ 1 := sorry\r\n")
	u.run("run", "--sorries", "list.json").fails(1, "Work/A.lean:1:46 is no goal here", "no goal to attempt")
}
