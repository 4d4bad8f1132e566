package donor

import (
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// cycle is short next to a CPU's warming and a fan's response, so that neither pulses.
const cycle = 250 * time.Millisecond

// throttle lets a supervisor's processes run for a share of every cycle.
type throttle struct {
	supervisor *sandbox.Supervisor

	mu    sync.Mutex
	share float64
	timer *time.Timer   // ends the present phase; nil at a share of 0 or 1
	since time.Time     // when the processes were resumed; zero while they are not
	ran   time.Duration // before since
}

// set changes the share. Zero and one hold before it returns, and others from the next phase.
func (t *throttle) set(share float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.share = share
	if t.timer != nil {
		if share > 0 && share < 1 {
			return
		}
		t.timer.Stop()
		t.timer = nil
	}
	if share == 0 {
		t.suspend()
	} else {
		t.run()
	}
}

func (t *throttle) run() {
	if t.since.IsZero() {
		t.supervisor.Resume()
		t.since = time.Now()
	}
	if t.share < 1 {
		start := time.Now()
		t.after(time.Duration(t.share*float64(cycle)), func() {
			t.suspend()
			// The rest follows the time that really passed, since timers fire late.
			t.after(time.Duration(float64(min(time.Since(start), cycle))*(1-t.share)/t.share), t.run)
		})
	}
}

func (t *throttle) suspend() {
	t.supervisor.Suspend()
	if !t.since.IsZero() {
		t.ran, t.since = t.ran+time.Since(t.since), time.Time{}
	}
}

func (t *throttle) after(d time.Duration, next func()) {
	var timer *time.Timer
	timer = time.AfterFunc(min(d, 4*cycle), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.timer == timer {
			next()
		}
	})
	t.timer = timer
}

// running returns for how long the processes have been let run.
func (t *throttle) running() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.since.IsZero() {
		return t.ran
	}
	return t.ran + time.Since(t.since)
}
