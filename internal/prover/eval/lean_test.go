package eval_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/qedmesh/qedmesh/internal/prover/provertest"
	"github.com/qedmesh/qedmesh/node"
)

func TestFalseStatementsAreRefuted(t *testing.T) {
	results := provertest.SearchAll(t, "False")
	for name, result := range results {
		assert.Equal(t, node.ResultRefutation, result.Kind, "%s: %s", name, result.Lesson)
	}
	for name, smallest := range map[string]string{
		"square_residues": "n = 2",
		"mul_le":          "a = 0, b = 1, c = -1 (left side 0, right side -1)",
		"pred_lt":         "x = -128 (left side 127, right side -128)",
		"letters":         "c = '0'",
		"text":            `s = "ab" (left side ['b', 'a'], right side ['a', 'b'])`,
		"under_let":       "a = 0, b = 2, c = 2 (left side 4, right side 4)",
		"reaches":         "n = 3 (left side 1, right side 0)",
		"far":             "a = 1001 (left side 0, right side 0)",
		"monotone":        "f = fun x => if x = 1 then 0 else 1 (left side 1, right side 0)",
		"insert_sorted":   "x = 0, xs = [1, 0]",
	} {
		assert.Equal(t, smallest, results[name].Counterexample)
	}
}

func TestLoopsAreProvedFromGuessedInvariants(t *testing.T) {
	t.Parallel()
	provertest.RequireProved(t, "Loops", provertest.SearchAll(t, "Loops"))
}
