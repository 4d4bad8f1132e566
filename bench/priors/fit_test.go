package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/bench/searchlog"
	"github.com/qedmesh/qedmesh/internal/prover"
)

const logged = `
{"goal": "a", "proved": true, "tally": {"grind": {"tries": 600, "wins": 90, "expected": 120, "used": 1}, "ac_rfl": {"tries": 600, "expected": 120}}}
{"goal": "b", "proved": true, "tally": {"split": {"step": true, "tries": 50, "wins": 50, "promised": 20, "kept": 30, "used": 30}, "left": {"step": true, "tries": 50, "wins": 50, "promised": 20}}}
{"goal": "a", "without": ["grind"], "proved": true, "tally": {"ac_rfl": {"tries": 1, "wins": 1, "expected": 0.2, "used": 1}}}
`

func TestTheFitFavoursWhatDidBetterThanItsPrior(t *testing.T) {
	searches, err := searchlog.Read(strings.NewReader(logged))
	require.NoError(t, err)
	rows := total(searches)
	require.True(t, rows["ac_rfl"].isIdle(), "an ablated search is no evidence")
	require.False(t, rows["grind"].isIdle())

	step := &prover.Prior{Chance: 0.8, Promise: 0.5}
	fitted := fit(rows, map[string]*prover.Prior{"grind": {Chance: 0.2}, "ac_rfl": {Chance: 0.2}, "split": step, "left": step})
	table, err := rewrite([]byte(`var a, b, c, d, e = closer("grind", "", 0.2, ms), closer("ac_rfl", "", 0.2, 5*ms), `+
		`step("split", "", 0.8, 0.5), step("left", "", 0.8, 0.5), step("right", "", 1, 0.5)`), fitted)
	require.NoError(t, err)
	require.Equal(t, `var a, b, c, d, e = closer("grind", "", 0.32, ms), closer("ac_rfl", "", 0.11, 5*ms), `+
		`step("split", "", 0.8, 0.62), step("left", "", 0.8, 0.33), step("right", "", 1, 0.5)`, string(table))
}
