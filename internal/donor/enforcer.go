package donor

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

const (
	sampleInterval = time.Second
	saveInterval   = 10 * time.Second // bounds the traffic that a crash forgets
	// An editor may empty a file before it fills it, so new caps must read the
	// same twice, this far apart.
	settleTime = 100 * time.Millisecond
)

// EnforcerConfig describes the node that an Enforcer keeps within its caps.
type EnforcerConfig struct {
	Dir        string // its data directory
	Workers    int    // the most that it would run
	Supervisor *sandbox.Supervisor
	// Caps returns the caps as they now are. It is called for every sample.
	Caps func() (Caps, error)
	// Keep names the caps whose present values hold in later runs too, as if set on the dashboard.
	Keep []string
	// Traffic returns the bytes exchanged with peers, or downloaded, since the node started.
	Traffic func() uint64
	// Allow is told every allowance, once it applies to the processes. It must limit
	// the number of workers and to the network.
	Allow func(Allowance)
}

// Enforcer samples the machine, and suspends and resumes a node's processes.
type Enforcer struct {
	config   EnforcerConfig
	throttle throttle

	mu         sync.Mutex
	configured Caps // by flags, variables and the config file
	adjusted   adjustments
	caps       Caps // both together
	gauges     Gauges
	sampler    sampler
	governor   Governor
	account    account

	today, saved traffic
	savedAt      time.Time
	counted      uint64 // of EnforcerConfig.Traffic, in today or earlier

	workCPU            time.Duration // the processes', at the last sample
	parallelismCPU     time.Duration // and when parallelism was last measured,
	parallelismRunning time.Duration // with the throttle's clock then
	parallelism        float64
}

// NewEnforcer returns an enforcer that has already applied the first allowance, so that a node that may not run never starts
// to.
func NewEnforcer(config EnforcerConfig) (*Enforcer, error) {
	caps, capsErr := config.Caps()
	today, err := restore[traffic](config.Dir, trafficFile)
	adjusted, adjustedErr := restore[adjustments](config.Dir, adjustmentsFile)
	if err := errors.Join(capsErr, err, adjustedErr); err != nil {
		return nil, err
	}
	e := &Enforcer{config: config, adjusted: adjusted, today: today, saved: today}
	if err := e.apply(caps, adjusted.keeping(caps, config.Keep)); err != nil {
		return nil, err
	}
	e.throttle.supervisor, e.sampler.dir = config.Supervisor, config.Dir
	e.Refresh()
	return e, nil
}

// Start keeps the node within its caps until stop is called, which lets go of its processes.
func (e *Enforcer) Start() (stop func() error) {
	stopping := make(chan struct{})
	var watch sync.WaitGroup
	watch.Go(func() {
		for ticks := time.Tick(sampleInterval); ; e.Refresh() {
			select {
			case <-ticks:
			case <-stopping:
				return
			}
		}
	})
	return func() error {
		close(stopping)
		watch.Wait()
		e.mu.Lock()
		defer e.mu.Unlock()
		e.throttle.set(1)
		e.savedAt = time.Time{}
		return e.countTraffic(time.Now())
	}
}

// Refresh reads the caps and the sensors now, and applies and returns the allowance.
func (e *Enforcer) Refresh() Allowance {
	e.mu.Lock()
	defer e.mu.Unlock()
	capsErr := e.reloadCaps()
	sample := e.measure()
	trafficErr := e.countTraffic(sample.Time)
	pause, pauseErr := restore[Pause](e.config.Dir, pauseFile)
	sample.Pause, sample.Today = pause, e.today.Bytes
	// If we cannot tell what the owner wants, it may well be less than before.
	for _, err := range []error{capsErr, pauseErr, trafficErr} {
		if err != nil {
			sample.Problems = append(sample.Problems, err.Error())
		}
	}
	allowance := e.governor.Decide(e.caps, sample, e.config.Workers)
	e.throttle.set(allowance.Share)
	e.config.Supervisor.SetMemoryLimit(allowance.Memory)
	e.gauges = gaugesOf(e.caps, sample, allowance)
	e.config.Allow(allowance)
	return allowance
}

// LowPriority reports whether the caps have processes run at the lowest priority.
func (e *Enforcer) LowPriority() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.caps.Yield
}

// Gauges returns what the last sample found.
func (e *Enforcer) Gauges() Gauges {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.gauges
}

// Cost returns what the node has spent so far, but for model tokens.
func (e *Enforcer) Cost() Cost {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.measure()
	return e.account.cost(e.workCPU + ownCPU())
}

func (e *Enforcer) reloadCaps() error {
	caps, err := e.config.Caps()
	if err != nil || maps.Equal(caps.given, e.configured.given) {
		return err
	}
	time.Sleep(settleTime)
	again, err := e.config.Caps()
	if err == nil && maps.Equal(again.given, caps.given) {
		return e.apply(caps, e.adjusted)
	}
	return err
}

func (e *Enforcer) measure() Sample {
	cpu, running := e.config.Supervisor.Usage().CPU, e.throttle.running()
	sample := e.sampler.sample(e.caps, cpu+ownCPU())
	e.account.add(sample, cpu > e.workCPU)
	e.workCPU = cpu
	if span := running - e.parallelismRunning; span >= shortestSpan {
		e.parallelism = (cpu - e.parallelismCPU).Seconds() / span.Seconds()
		e.parallelismCPU, e.parallelismRunning = cpu, running
	}
	sample.Parallelism = e.parallelism
	return sample
}

func (e *Enforcer) countTraffic(now time.Time) error {
	total := e.config.Traffic()
	e.today.add(now, total-e.counted)
	e.counted = total
	if e.today.Bytes == e.saved.Bytes || now.Sub(e.savedAt) < saveInterval {
		return nil
	}
	if err := save(e.config.Dir, trafficFile, e.today); err != nil {
		return err
	}
	e.saved, e.savedAt = e.today, now
	return nil
}
