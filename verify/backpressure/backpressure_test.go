package backpressure

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	a = Item{ID: 1, Risk: .95, Uncertainty: .7, Impact: 1.5, Cost: 3, Diversity: .2, Age: 2}
	b = Item{ID: 2, Risk: .1, Uncertainty: .2, Impact: .1, Cost: 1, Diversity: .8, Age: 4}
	c = Item{ID: 3, Risk: .45, Uncertainty: .55, Impact: .8, Cost: 2, Diversity: .5, Age: 35}
)

func TestVectors(t *testing.T) {
	for item, want := range map[Item][2]float64{a: {7.98, 1.064}, b: {0.031625, 0.044275}, c: {1.225125, 1.225125}} {
		require.InDelta(t, want[0], item.Debt(), 1e-9)
		require.InDelta(t, want[1], item.Priority(), 1e-9)
	}
	require.InDelta(t, 9.23675, Debt([]Item{a, b, c}), 1e-9)

	chosen, err := Fill([]Item{a, b, c}, 4, Compare)
	require.NoError(t, err)
	require.Equal(t, []Item{c, b}, chosen)

	for _, v := range []struct {
		fanOut int
		debt   float64
		want   int
	}{{8, 9.23675, 4}, {8, 20, 1}, {8, 4.84, 7}, {6, 4, 6}, {4, 0.1, 6}, {30, 0, 32}} {
		got, err := NextFanOut(v.fanOut, v.debt, 4)
		require.NoError(t, err)
		require.Equal(t, v.want, got, "%+v", v)
	}
}

func TestBadInputsAreRefused(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1} {
		for field := range 5 {
			item := a
			*[]*float64{&item.Risk, &item.Uncertainty, &item.Diversity, &item.Impact, &item.Cost}[field] = bad
			_, err := Fill([]Item{item}, 4, Compare)
			require.Error(t, err, "%+v", item)
		}
		_, err := Fill(nil, bad, Compare)
		require.ErrorContains(t, err, "capacity")
		_, err = NextFanOut(8, bad, 4)
		require.ErrorContains(t, err, "debt")
		var pacer Pacer
		_, err = pacer.Next(Window{Capacity: 4, Added: bad})
		require.ErrorContains(t, err, "added")
		require.Zero(t, pacer, "a refused window must leave no trace")
	}
	_, err := Fill([]Item{a, a}, 4, Compare)
	require.ErrorContains(t, err, "twice")
	_, err = NextFanOut(0, 1, 4)
	require.ErrorContains(t, err, "fan-out")
}

func TestItemDearerThanAWindowStillRuns(t *testing.T) {
	dear := Item{Risk: 0.01, Cost: 100}
	for ; ; dear.Age++ {
		require.LessOrEqual(t, dear.Age, MaxWait)
		chosen, err := Fill([]Item{dear, a, b}, 4, Compare)
		require.NoError(t, err)
		if slices.Contains(chosen, dear) {
			require.Len(t, chosen, 1)
			return
		}
	}
}

func TestFillKeepsToCapacityInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.Float64Range(0, 1)
		items := make([]Item, rapid.IntRange(1, 20).Draw(t, "items"))
		for i := range items {
			items[i] = Item{
				ID: uint64(i), Risk: unit.Draw(t, "risk"), Uncertainty: unit.Draw(t, "uncertainty"),
				Cost: rapid.Float64Range(0.1, 10).Draw(t, "cost"), Age: rapid.IntRange(0, 50).Draw(t, "age"),
			}
		}
		chosen, err := Fill(items, 8, Compare)
		require.NoError(t, err)
		require.Equal(t, slices.MinFunc(items, Compare), chosen[0])
		used := 0.0
		for _, item := range chosen {
			used += item.Cost
		}
		require.True(t, used <= 8+epsilon || len(chosen) == 1)
		again, err := Fill(rapid.Permutation(items).Draw(t, "order"), 8, Compare)
		require.NoError(t, err)
		require.Equal(t, chosen, again)
	})
}
