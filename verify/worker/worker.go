package worker

import (
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// Lean keeps caches that nothing empties, so a worker in steady use is replaced
// now and then: seldom enough that starting again costs little of its time.
const (
	shortestLife    = 5 * time.Minute
	lifePerStartCPU = 50
)

// measureMemoryEvery is the CPU time between readings of a worker's memory, which take as long as a short call.
const measureMemoryEvery = 100 * time.Millisecond

// startingOps leave a state that a new worker would have to make again.
var startingOps = []Op{opImport, OpOpen, OpHoles, OpCheckGoal, OpCheckProof}

// Worker is a process acquired from a pool, for one goroutine.
type Worker struct {
	pool             *Pool
	process          *process
	key              key
	index            indexSlot
	temp             tempFolder    // empty if it has none
	affinities       []string      // of its last few holders, whose files it is likely to have kept
	idle             *time.Timer   // nil while it is acquired
	usage            sandbox.Usage // after its last call
	memoryMeasuredAt time.Duration // its CPU time when its memory was last read
	spent            time.Duration // since it was acquired
	imported         uint64        // its memory after its imports and their index
	started          time.Time
	startCPU         time.Duration // its slowest import or reading of a file

	urgency   *urgency     // of the work that has it; nil for any other
	urgentAt  time.Time    // when urgent work last released it
	slotless  bool         // urgent or spare work has it beyond the pool's number
	spare     *spare       // the work that has it, if that is spare
	release   func()       // how its holder gives it up when it is Wanted; nil if the holder does not
	successor chan *Worker // of the urgent work that has asked for it
}

// Call sends the request op, decodes the answer into result, and returns the CPU
// time that it took. On a limit or the context's end it cancels the request, and
// kills the worker if that does not stop it; result then holds any answer that
// came. The memory limit is at most the pool's.
func (w *Worker) Call(ctx context.Context, op Op, body, result any, limits sandbox.Limits) (time.Duration, error) {
	if limits.Memory == 0 || limits.Memory > w.pool.config.Memory {
		limits.Memory = w.pool.config.Memory
	}
	err := w.process.call(ctx, op, body, result, limits)
	after := sandbox.Usage{CPU: w.process.CPU(), Memory: w.usage.Memory}
	if op == opImport || after.CPU-w.memoryMeasuredAt >= measureMemoryEvery {
		after, w.memoryMeasuredAt = w.process.Usage(), after.CPU
	}
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	spent := after.CPU - w.usage.CPU
	w.usage, w.spent = after, w.spent+spent
	if slices.Contains(startingOps, op) {
		w.startCPU = max(w.startCPU, spent)
	}
	return spent, err
}

func (w *Worker) knows(affinity string) bool { return slices.Contains(w.affinities, affinity) }

// Spent is the CPU time since Acquire, with that of the imports if the worker is new.
func (w *Worker) Spent() time.Duration { return w.spent }

// Kill ends a worker whose state is in doubt. It must still be released.
func (w *Worker) Kill() { w.process.Kill() }

// Release gives the worker back. It must not be used afterwards.
func (w *Worker) Release() {
	w.spent = 0
	if w.urgency != nil {
		w.urgentAt = time.Now()
	}
	if w.urgency == nil || !w.urgency.keep(w) {
		w.putBack()
	}
}

// putBack returns the worker to the pool, or passes it to urgent work.
func (w *Worker) putBack() {
	if w.handOver() {
		return
	}
	p, hasSlot := w.pool, !w.slotless
	if w.tooOld(time.Now()) {
		w.Kill()
	}
	p.mu.Lock()
	var timer *time.Timer
	timer = time.AfterFunc(w.idleTime(), func() {
		p.evict(func(other *Worker) bool { return other.idle == timer })
	})
	w.idle, w.slotless = timer, false
	w.process.SetIdle(true)
	if i := slices.Index(p.workers, w); i >= 0 {
		p.workers = append(slices.Delete(p.workers, i, i+1), w)
	}
	var total uint64
	for _, other := range p.workers {
		total += other.usage.Memory
	}
	surplus := len(p.workers) - p.warm
	close(p.released)
	p.released = make(chan struct{})
	p.mu.Unlock()

	// Nearly every file has imports of its own, so even on a large machine most
	// workers are never wanted again.
	p.evict(func(other *Worker) bool {
		crowded := total > p.config.Memory || surplus > 0
		if other.idle == nil || (!crowded && other.process.alive()) {
			return false
		}
		total, surplus = total-other.usage.Memory, surplus-1
		return true
	})
	if hasSlot {
		<-p.slots[w.key.role]
	}
}

func (w *Worker) tooOld(now time.Time) bool {
	if now.Sub(w.urgentAt) < urgentIdleTime && w.usage.CPU < shortestLife { // it has mostly waited, so its caches are small
		return false
	}
	return now.Sub(w.started) > max(shortestLife, lifePerStartCPU*w.startCPU)
}

func (w *Worker) idleTime() time.Duration {
	idle := w.pool.config.IdleTime
	if w.usage.Memory > w.imported+maxGrowth {
		idle /= 10
	}
	return max(idle, urgentIdleTime-time.Since(w.urgentAt))
}
