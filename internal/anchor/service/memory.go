package service

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// anchorMemory is what an anchor has the Go runtime stay within while it can.
// The program's own pages come on top, and are about 40 MB.
const anchorMemory = 250_000_000

// LimitMemory has a large anchor collect garbage sooner than Go would, which is
// when the heap has doubled. The limit rises with what is live, so an anchor that
// needs more takes more, and does not thrash. A user's GOMEMLIMIT is left alone.
func LimitMemory() (stop func() error) {
	if debug.SetMemoryLimit(-1) != math.MaxInt64 {
		return func() error { return nil }
	}
	debug.SetMemoryLimit(anchorMemory)
	stopping := make(chan struct{})
	go func() {
		defer debug.SetMemoryLimit(math.MaxInt64)
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-stopping:
				return
			case <-ticks:
			}
			metrics.Read(live)
			debug.SetMemoryLimit(max(anchorMemory, int64(live[0].Value.Uint64())*3/2))
		}
	}()
	return func() error {
		close(stopping)
		return nil
	}
}
