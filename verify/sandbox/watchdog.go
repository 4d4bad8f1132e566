package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	watchInterval = 50 * time.Millisecond
	// A longer gap between two looks means that we were not running either: the
	// machine slept, or the user pressed Ctrl-Z.
	longestGap = time.Second
)

// ErrLimit is what every limit's error wraps. It means undecided, never wrong.
var ErrLimit = errors.New("limit")

// The errors of the single limits.
var (
	ErrWallTime = fmt.Errorf("time %w", ErrLimit)
	ErrCPUTime  = fmt.Errorf("CPU time %w", ErrLimit)
	ErrMemory   = fmt.Errorf("memory %w", ErrLimit)
)

// Limits bound one piece of work. A zero field sets no bound.
type Limits struct {
	Wall   time.Duration // not counting suspension or the machine's sleep
	CPU    time.Duration
	Memory uint64 // private bytes; mapped .olean files are shared, and free
}

// Usage is what processes have taken.
type Usage struct {
	CPU    time.Duration
	Memory uint64 // private bytes
}

func (u *Usage) add(other Usage) {
	u.CPU += other.CPU
	u.Memory += other.Memory
}

// A stopwatch leaves out the long gaps between its readings.
type stopwatch struct {
	last    time.Time
	elapsed time.Duration
}

func (s *stopwatch) read(now time.Time) time.Duration {
	s.elapsed += min(now.Sub(s.last), longestGap)
	s.last = now
	return s.elapsed
}

// Watch waits for finished to close or the program to end, and returns nil. If
// first the context ends, or the program passes a limit, it returns why, and
// leaves the program running. CPU time counts from when it was last measured.
func (p *Process) Watch(ctx context.Context, limits Limits, finished <-chan struct{}) error {
	startCPU := time.Duration(p.measured.Load())
	watch := stopwatch{last: p.supervisor.now()}
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-finished:
			return nil
		case <-p.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		elapsed := watch.read(p.supervisor.now())
		switch usage := p.Usage(); {
		case limits.Memory > 0 && usage.Memory > limits.Memory:
			return fmt.Errorf("%w of %d MB reached", ErrMemory, limits.Memory>>20)
		case limits.CPU > 0 && usage.CPU-startCPU > limits.CPU:
			return fmt.Errorf("%w of %v reached", ErrCPUTime, limits.CPU)
		case limits.Wall > 0 && elapsed > limits.Wall:
			return fmt.Errorf("%w of %v reached", ErrWallTime, limits.Wall)
		}
	}
}
