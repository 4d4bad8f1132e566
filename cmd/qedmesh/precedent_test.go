package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAProvedPartOutlastsTheMergeOfItsSplit(t *testing.T) {
	t.Parallel()
	files := unsorryFiles(map[string]int{"both": 0})
	files["goals/both.lean"] = codes + "\ntheorem both (n : Nat) (h : n = " + firstCode + ") : Coded n ∧ Coded " + secondCode + " := by\n  sorry\n"
	u := newUser(t, files)
	u.env = append(u.env, "UNSORRY_SOLVER=ada")
	run := []string{"run", "--until-idle", "--workers", "1", "--budget", "20ms"}
	u.start(append(run,
		"--model", commandModel(t, "Coded n ∧ Coded "+secondCode, "constructor\n· sorry\n· sorry")+" name=splitter",
		"--model", commandModel(t, "Coded n", "exact h ▸ ⟨"+firstList+", by decide⟩")+" name=prover")...).wait()
	require.Equal(t, node.Proved, u.story("both-s1").State)
	require.Equal(t, []crdt.Task{"both"}, decode[applied](u.run("apply", "--json")).Split)

	require.Equal(t, 1, u.start(run...).wait().Proved, "no model is needed again")
	events := u.story("both-s1").Events
	require.Equal(t, "command/prover", events[len(events)-1].Lane, "the credit is not the tactic lane's")
}
