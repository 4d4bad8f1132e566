package lemma_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/prover/provertest"
)

func TestLemmasAreInventedAndOnlyTheNeededOnesStated(t *testing.T) {
	results := provertest.SearchAll(t, "Programs")
	provertest.RequireProved(t, "Programs", results)
	stated := func(goal string) (names []string) {
		for _, found := range regexp.MustCompile(`(?m)^have (\S+)`).FindAllStringSubmatch(string(results[goal].Source), -1) {
			names = append(names, found[1])
		}
		return names
	}
	require.Contains(t, stated("laws"), "mul_next")
	require.Equal(t, []string{"back_append"}, stated("common_subterm"))
	require.Contains(t, stated("explored"), "backOnto_backOnto")
	require.Equal(t, []string{"scan_spec"}, stated("index_loop"))
	require.Contains(t, string(results["conjuncts"].Source), "and_intros")
	require.NotContains(t, strings.Join(stated("conditional"), " "), "add", "the lemmas of other goals stay out")
}
