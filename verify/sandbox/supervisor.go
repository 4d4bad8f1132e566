// Package sandbox owns every process that a node starts: what it may read and
// write, how much time and memory it may take, and its end.
package sandbox

import (
	"context"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"
)

const lowestPriority = 19

// Supervisor starts processes, each in a group of its own, and can stop them
// all for a while. Its zero value is ready for use.
type Supervisor struct {
	// LowPriority runs every process at the lowest priority. Set it before the
	// first one starts.
	LowPriority bool

	mu             sync.Mutex
	running        map[int]*Process // by group
	resumed        chan struct{}    // closed when the present suspension ends
	suspendedAt    time.Time        // zero unless suspended
	suspended      time.Duration    // before suspendedAt
	spent          time.Duration    // CPU time of the groups that have ended
	memoryLimit    uint64           // 0 for none
	checkingMemory bool             // whether enforceMemoryLimit is running
}

// Groups lists the running process groups.
func (s *Supervisor) Groups() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.running))
}

// Usage returns the CPU time of all processes so far, and the private memory of
// those that are running.
func (s *Supervisor) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := Usage{CPU: s.spent}
	for _, process := range s.running {
		total.add(process.Usage())
	}
	return total
}

// Suspend stops every process, and each new one, until Resume. Meanwhile no
// deadline runs.
func (s *Supervisor) Suspend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspendedAt.IsZero() {
		s.suspendedAt, s.resumed = time.Now(), make(chan struct{})
		s.signalAll(syscall.SIGSTOP)
	}
}

// Resume undoes Suspend.
func (s *Supervisor) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.suspendedAt.IsZero() {
		s.suspended += time.Since(s.suspendedAt)
		s.suspendedAt = time.Time{}
		close(s.resumed)
		s.signalAll(syscall.SIGCONT)
	}
}

// Await returns once processes may run, so that work in this one can be suspended with them.
func (s *Supervisor) Await(ctx context.Context) error {
	s.mu.Lock()
	resumed, isSuspended := s.resumed, !s.suspendedAt.IsZero()
	s.mu.Unlock()
	if isSuspended {
		select {
		case <-resumed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// SuspendedFor returns how long the present suspension has lasted, if there is one.
func (s *Supervisor) SuspendedFor() (lasted time.Duration, suspended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspendedAt.IsZero() {
		return 0, false
	}
	return time.Since(s.suspendedAt), true
}

func (s *Supervisor) signalAll(signal syscall.Signal) {
	for group := range s.running {
		_ = syscall.Kill(-group, signal) // it may have just ended
	}
}

// now reads a clock that stands still during suspension.
func (s *Supervisor) now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.suspendedAt.IsZero() {
		return time.Now().Add(-s.suspended)
	}
	return s.suspendedAt.Add(-s.suspended)
}

func (s *Supervisor) track(p *Process) {
	if s.LowPriority {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, p.group, lowestPriority) // it may have just ended
		lowerDiskPriority(p.group)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running = map[int]*Process{}
	}
	s.running[p.group] = p
	s.startMemoryChecks()
	if !s.suspendedAt.IsZero() {
		_ = syscall.Kill(-p.group, syscall.SIGSTOP)
	}
}

// kill ends p's group unless it is over, when its number may be another's.
func (s *Supervisor) kill(p *Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[p.group] == p {
		_ = syscall.Kill(-p.group, syscall.SIGKILL)
	}
}

func (s *Supervisor) forget(p *Process, spent time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, p.group)
	s.spent += spent
}
