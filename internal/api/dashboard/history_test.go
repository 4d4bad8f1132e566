package dashboard

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestHistoryLevelsOff(t *testing.T) {
	const day = 24 * 60 * 60
	history := History{}
	for now := int64(0); now < 45*day; now += 600 {
		history.Add(Point{Time: now, Proved: int(now / day), Work: 1})
	}
	month := history.Series("month")
	require.Len(t, month.Points, pointsInSpan)
	require.Equal(t, 15, month.Points[0].Proved, "it reaches back 30 days")
	require.Equal(t, 44, history.Last().Proved)
	require.Empty(t, history.Series("century").Points)
}

func TestHistoryKeepsTotalsAndPeaks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		history, now := History{}, rapid.Int64Range(0, 1<<31).Draw(t, "start")
		var want Point
		for range rapid.IntRange(1, 50).Draw(t, "samples") {
			now += rapid.Int64Range(0, 10).Draw(t, "gap")
			value := rapid.IntRange(0, 99).Draw(t, "value")
			history.Add(Point{Time: now, Proved: value, Work: float64(value), Debt: float64(value)})
			want = Point{Proved: value, Work: want.Work + float64(value), Debt: max(want.Debt, float64(value))}
		}
		for span := range spans {
			var got Point
			for _, point := range history.Series(span).Points {
				got = Point{Proved: point.Proved, Work: got.Work + point.Work, Debt: max(got.Debt, point.Debt)}
			}
			require.Equal(t, want, got, span)
		}
	})
}

func TestHistoryFollowsAClockThatIsSetBack(t *testing.T) {
	history := History{}
	history.Add(Point{Time: 1 << 31, Proved: 1})
	history.Add(Point{Time: 1000, Proved: 2})
	require.Equal(t, []Point{{Time: 1000, Proved: 2}}, history.Series("minutes").Points)
}
