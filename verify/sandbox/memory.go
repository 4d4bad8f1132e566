package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const policeInterval = 200 * time.Millisecond

// SetMemoryLimit bounds the private memory of all processes together, from now
// on; 0 lifts the bound. Above it, spare processes are killed, and then the
// largest, whose error is an ErrMemory.
func (s *Supervisor) SetMemoryLimit(bytes uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.memoryLimit = bytes
	s.startPolicing()
}

// SetSpare says whether the process is idle, so that killing it loses no work.
func (p *Process) SetSpare(spare bool) { p.spare.Store(spare) }

func (s *Supervisor) startPolicing() {
	if !s.policing {
		s.policing = true
		go s.police()
	}
}

// police enforces the memory limit for as long as there is one, and a process.
func (s *Supervisor) police() {
	for {
		s.mu.Lock()
		limit, processes := s.memoryLimit, slices.Collect(maps.Values(s.running))
		needed := limit > 0 && len(processes) > 0
		s.policing = needed
		s.mu.Unlock()
		if !needed {
			return
		}
		cull(processes, limit)
		time.Sleep(policeInterval)
	}
}

func cull(processes []*Process, limit uint64) {
	var total uint64
	var spare, busy []*Process
	sizes := map[*Process]uint64{}
	for _, p := range processes {
		sizes[p] = p.Usage().Memory
		total += sizes[p]
	}
	slices.SortFunc(processes, func(a, b *Process) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, p := range processes {
		if p.spare.Load() {
			spare = append(spare, p)
		} else {
			busy = append(busy, p)
		}
	}
	for _, p := range append(spare, busy...) {
		if total <= limit {
			return
		}
		cause := fmt.Errorf("%w of %d MB for all of Lean's processes reached", ErrMemory, limit>>20)
		p.culled.Store(&cause)
		p.Kill()
		total -= sizes[p]
	}
}
