package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
)

func TestAProofOutlivesTheFillingOfItsLemma(t *testing.T) {
	t.Parallel()
	const use = "Work.A:use"
	proof := "exact ⟨" + firstList + ", by decide⟩"
	source := codes + "\n@[simp] theorem coded : Coded " + firstCode + " := sorry\n" +
		"theorem use (n : Nat) : Coded " + firstCode + " ∧ n ≤ n := sorry\n"
	u := newUser(t, map[string]string{"Work/A.lean": source})
	u.start("run", "--until-idle", "--workers", "1", "--budget", "300ms", "--goal", "*:coded", "--model", commandModel(t, "Coded "+firstCode, proof)).wait()
	require.Equal(t, 2, u.start("run", "--until-idle", "--workers", "1", "--budget", "300ms").wait().Proved)
	require.Equal(t, []crdt.Task{"Work.A:coded"}, u.story(use).Needs)

	u.write("Work/A.lean", strings.Replace(source, "sorry", "by "+proof, 1))
	exported := decode[[]struct{ Path string }](u.run("export", "--out", filepath.Join(u.home, "results"), "--json"))
	require.Len(t, exported, 1)
	u.run("check", exported[0].Path).must()
	require.Equal(t, []crdt.Task{use}, decode[applied](u.run("apply", "--json")).Filled)
}
