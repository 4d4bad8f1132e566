package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
)

func TestExportedProofIsRecheckedInAnotherCheckout(t *testing.T) {
	t.Parallel()
	prover := newUser(t, oneEasyGoal)
	prover.run("run", "--until-idle", "--yield=false").must()
	prover.run("export", "Work.B:*").fails(1, "no such proof")
	exported := decode[[]struct{ Path, Recommendation string }](prover.run("export", "--json"))
	require.Len(t, exported, 1)
	require.Equal(t, "accept_candidate", exported[0].Recommendation)
	text := prover.read(exported[0].Path)
	require.Contains(t, text, `"source_revision": "`+strings.TrimSpace(prover.git("rev-parse", "HEAD"))+`"`)

	reviewer := prover.fork()
	check := func(text string) result {
		reviewer.write("result.json", text)
		return reviewer.run("check", "result.json", "--json")
	}
	require.Equal(t, verify.Accept, decode[verify.Verdict](check(text)).Outcome)
	_, err := os.Stat(filepath.Join(reviewer.home, "data"))
	require.ErrorIs(t, err, os.ErrNotExist, "checking makes no node")

	tampered := check(strings.Replace(text, `"source": "`, `"source": "sorry -- `, 1))
	require.Equal(t, 1, tampered.status)
	require.Contains(t, tampered.stdout, "not what the author signed")

	reviewer.write("Work/A.lean", "theorem easy (n : Nat) : n + 1 = n := by sorry\n")
	elsewhere := check(text)
	require.Equal(t, 3, elsewhere.status)
	require.Contains(t, elsewhere.stdout, "no open goal of that name")
}
