package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const memoryCheckInterval = 200 * time.Millisecond

// SetMemoryLimit bounds the private memory of all processes together, from now
// on; 0 lifts the bound. Above it, idle processes are killed, and then the
// largest, whose error is an ErrMemory.
func (s *Supervisor) SetMemoryLimit(bytes uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.memoryLimit = bytes
	s.startMemoryChecks()
}

// SetIdle says whether the process is idle, so that killing it loses no work.
func (p *Process) SetIdle(idle bool) { p.idle.Store(idle) }

func (s *Supervisor) startMemoryChecks() {
	if !s.checkingMemory {
		s.checkingMemory = true
		go s.enforceMemoryLimit()
	}
}

// enforceMemoryLimit checks the processes' memory at intervals, until there is no limit or no process.
func (s *Supervisor) enforceMemoryLimit() {
	for {
		s.mu.Lock()
		limit, processes := s.memoryLimit, slices.Collect(maps.Values(s.running))
		needed := limit > 0 && len(processes) > 0
		s.checkingMemory = needed
		s.mu.Unlock()
		if !needed {
			return
		}
		killUntilUnder(processes, limit)
		time.Sleep(memoryCheckInterval)
	}
}

// killUntilUnder kills idle processes and then busy ones, the largest first, until the rest fit in limit.
func killUntilUnder(processes []*Process, limit uint64) {
	var total uint64
	sizes, busy := map[*Process]uint64{}, map[*Process]int{}
	for _, p := range processes {
		sizes[p] = p.Usage().Memory
		total += sizes[p]
		if !p.idle.Load() {
			busy[p] = 1
		}
	}
	slices.SortFunc(processes, func(a, b *Process) int { return cmp.Or(busy[a]-busy[b], cmp.Compare(sizes[b], sizes[a])) })
	for _, p := range processes {
		if total <= limit {
			return
		}
		p.killedFor.Store(new(fmt.Errorf("%w of %d MB for all of Lean's processes reached", ErrMemory, limit>>20)))
		p.Kill()
		total -= sizes[p]
	}
}
