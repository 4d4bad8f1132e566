package daemon

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestASlowScanDoesNotPutOffTheNext(t *testing.T) {
	var small, large, slowFromTheStart pace
	require.Equal(t, scanInterval, small.pauseAfter(time.Millisecond))
	require.Equal(t, scanInterval, small.pauseAfter(time.Minute))
	require.Equal(t, 30*time.Second, large.pauseAfter(300*time.Millisecond))
	require.Equal(t, time.Minute, slowFromTheStart.pauseAfter(time.Hour))
}
