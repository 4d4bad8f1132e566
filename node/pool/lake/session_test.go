package lake

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node/pool"
)

// Each goal of testdata/moves needs another kind of move.
func TestTheSearchHasEveryKindOfMove(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/moves")))
	c := open(t, Options{Dir: dir, Data: t.TempDir(), Trusted: true})
	c.scan(t)
	var proofs []pool.Proof
	prove := func(goal, with string) {
		proof := c.prove(t, c.goal(t, "Moves."+goal))
		require.Contains(t, string(proof.Source), with, goal)
		proofs = append(proofs, proof)
	}
	for tactic := range strings.FieldsSeq("ring field_simp norm_num linarith nlinarith positivity gcongr aesop") {
		prove("Imported:by_"+tactic, tactic)
	}
	prove("General:generalizes", "induction")
	prove("General:followsTheFunction", "fun_induction halve")
	prove("General:inductsOnADerivation", "induction first")
	prove("General:findsAWitness", "")
	prove("General:chainsLemmas", "relax")
	prove("General:citesTheLibrary", "lcm_mul_left")
	prove("General:isExtensional", "")
	prove("General:above_all", "37")
	prove("General:introducesImplicits", "intro a b ")
	require.Len(t, c.fill(t, proofs...).Filled, len(proofs))
	c.requireBuilds(t)
}
