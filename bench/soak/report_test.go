//go:build linux

package main

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyALastingRiseCountsAsALeak(t *testing.T) {
	levels := func(valueAt func(minute float64) float64) bool {
		o := outcome{length: 45 * time.Minute}
		for at := time.Duration(0); at < o.length; at += sampleInterval {
			o.samples = append(o.samples, sample{at: at, values: []float64{valueAt(at.Minutes())}})
		}
		return o.trendOf(0, 0).levels(1)
	}
	require.True(t, levels(func(minute float64) float64 { return 50 + 10*min(minute, 15) }), "a warm-up")
	require.True(t, levels(func(minute float64) float64 { return 50 + 40*math.Mod(minute, 3) }), "a sawtooth")
	require.False(t, levels(func(minute float64) float64 { return 50 + minute }), "a leak")
	require.False(t, levels(func(float64) float64 { return math.NaN() }), "no measurement")
}

func TestHistoryMayGrowButNotSpeedUp(t *testing.T) {
	keepsPace := func(history, work trend) bool { return history.keepsPace(history, work, 0.1) }
	require.True(t, keepsPace(trend{1, 3, 5}, trend{100, 200, 300}))
	require.False(t, keepsPace(trend{1, 3, 7}, trend{100, 200, 300}))
	require.True(t, keepsPace(trend{1, 3, 7}, trend{100, 200, 400}), "twice the work")
	require.False(t, keepsPace(trend{1, 3, 5}, trend{100, 200, 250}), "half the work")
}
