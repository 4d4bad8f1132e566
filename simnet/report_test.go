package simnet

import (
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

func playBuiltIn(t *testing.T, name string) *Result {
	t.Helper()
	s, err := Load(name)
	require.NoError(t, err)
	return passes(t, s, 1)
}

func TestAGoalThatIsProvedFromItsPartsCounts(t *testing.T) {
	r := playBuiltIn(t, "split-partition")
	table := Table([]*Result{r})
	require.Equal(t, "1/1", table[1][1])
	require.Equal(t, usertext.Duration(r.Proofs[0].Round(time.Second)), table[2][1])

	require.Equal(t, "2/2", Table([]*Result{play(t, "nodes 2\ngoals 2\nmerge-queue off\neffort g1 1m proof\nneeds g2 g1")})[1][1])
	require.Equal(t, "n/a", Table([]*Result{play(t, "nodes 1\ngoals 1\neffort g1 1s failure")})[2][1])
	require.Equal(t, "never", Table([]*Result{{Provable: 3, Proved: 2}})[2][1])
}

func TestACutFromTheStartIsMarked(t *testing.T) {
	chart := timeline(playBuiltIn(t, "split-partition"))
	require.Equal(t, "partition n1,n2 | n3,n4", chart.Moments[0].Name)
	require.Zero(t, chart.Moments[0].At)
	require.Zero(t, chart.Bands[0].From)
	require.Equal(t, chart.Moments[1].At, chart.Bands[0].To)
	require.Equal(t, "During the cut, 0s to 2m", chart.Topics[0].Tables[0].Caption)
}

func TestTheManualsScenarioHolds(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/simnet.md")
	require.NoError(t, err)
	text := regexp.MustCompile(`## Scenarios\n\n((?:    .*\n)+)`).FindSubmatch(manual)[1]
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { passes(t, parsed(t, string(text)), seed) })
	}
}
