package downloads

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADownloadIsCountedWhileItRuns(t *testing.T) {
	var counter Counter
	var total atomic.Uint64
	total.Store(1000) // from an earlier try
	stop := Watch(CountedIn(t.Context(), &counter), total.Load)
	total.Add(300)
	require.Eventually(t, func() bool { return counter.Load() == 300 }, time.Minute, 10*time.Millisecond)
	total.Add(50)
	stop()
	require.EqualValues(t, 350, counter.Load())

	Watch(t.Context(), func() uint64 { panic("nobody is counting") })()
}
