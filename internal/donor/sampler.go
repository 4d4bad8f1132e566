package donor

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/qedmesh/qedmesh/internal/donor/sensor"
)

// sampler reads the sensors that a node's caps need.
type sampler struct {
	dir     string
	metered slowSensor[bool]
	disk    slowSensor[uint64]

	at        time.Time     // when the CPU times below were read
	busy, own time.Duration // of the machine, and of this node
	others    float64
}

// shortestSpan is the least time over which tick-counted CPU use means anything.
const shortestSpan = 200 * time.Millisecond

// sample reads the machine. Own is the node's CPU time so far.
func (s *sampler) sample(caps Caps, own time.Duration) Sample {
	sample := Sample{Time: time.Now(), CPUs: runtime.NumCPU(), Memory: ownMemory(), Heat: sensor.Temperature(), Power: sensor.Of(sensor.ReadPower())}
	if !caps.OnMetered {
		sample.Metered = s.metered.read(sensor.Metered)
	}
	if caps.MaxDisk > 0 {
		sample.Disk = s.disk.read(func() (uint64, error) { return sensor.DiskUse(s.dir) })
	}
	busy, err := sensor.BusyTime()
	if span := time.Since(s.at); err == nil && span >= shortestSpan {
		if !s.at.IsZero() {
			s.others = max((busy-s.busy-(own-s.own)).Seconds()/span.Seconds(), 0)
		}
		s.at, s.busy, s.own = time.Now(), busy, own
	}
	sample.Others = sensor.Of(s.others, err)
	return sample
}

// slowSensor caches a reading that may take seconds, such as a walk over a built Mathlib, so that it neither delays the
// others nor uses a noticeable share of a core.
type slowSensor[T any] struct {
	latest atomic.Pointer[sensor.Reading[T]]
	busy   atomic.Bool
}

// restFactor is how many times longer a slow sensor rests than it worked.
const restFactor = 50

// read returns the latest reading, and waits only for the first.
func (s *slowSensor[T]) read(measure func() (T, error)) sensor.Reading[T] {
	if s.busy.CompareAndSwap(false, true) {
		done := make(chan struct{})
		go func() {
			start := time.Now()
			s.latest.Store(new(sensor.Of(measure())))
			time.AfterFunc(restFactor*time.Since(start), func() { s.busy.Store(false) })
			close(done)
		}()
		var timeout <-chan time.Time
		if s.latest.Load() != nil {
			timeout = time.After(50 * time.Millisecond)
		}
		select {
		case <-done:
		case <-timeout:
		}
	}
	return *s.latest.Load()
}

// ownMemory is what the Go runtime holds of the machine's memory.
func ownMemory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
