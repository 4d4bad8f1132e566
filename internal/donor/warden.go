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

// Charge is the node that a Warden holds to its caps.
type Charge struct {
	Dir        string // its data directory
	Workers    int    // the most that it would run
	Supervisor *sandbox.Supervisor
	// Caps returns the caps as they now are. It is called for every sample.
	Caps func() (Caps, error)
	// Traffic returns the bytes exchanged with peers, or downloaded, since the node started.
	Traffic func() uint64
	// Allow is told every allowance, once the processes are held to it. It sees to
	// the number of workers and to the network.
	Allow func(Allowance)
}

// Warden samples the machine, and suspends and resumes a node's processes.
type Warden struct {
	charge   Charge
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
	counted      uint64 // of Charge.Traffic, in today or earlier

	workCPU      time.Duration // the processes', at the last sample
	widthCPU     time.Duration // and when width was last measured,
	widthRunning time.Duration // with the throttle's clock then
	width        float64
}

// NewWarden applies the first allowance before it returns, so that a node that
// may not run never starts to.
func NewWarden(charge Charge) (*Warden, error) {
	caps, capsErr := charge.Caps()
	today, err := restore[traffic](charge.Dir, trafficFile)
	adjusted, adjustedErr := restore[adjustments](charge.Dir, adjustmentsFile)
	if err := errors.Join(capsErr, err, adjustedErr); err != nil {
		return nil, err
	}
	w := &Warden{charge: charge, adjusted: adjusted, today: today, saved: today}
	if err := w.adopt(caps, adjusted); err != nil {
		return nil, err
	}
	w.throttle.supervisor, w.sampler.dir = charge.Supervisor, charge.Dir
	w.Refresh()
	return w, nil
}

// Start keeps the node within its caps until stop is called, which lets go of its processes.
func (w *Warden) Start() (stop func() error) {
	stopping := make(chan struct{})
	var watch sync.WaitGroup
	watch.Go(func() {
		for ticks := time.Tick(sampleInterval); ; w.Refresh() {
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
		w.mu.Lock()
		defer w.mu.Unlock()
		w.throttle.set(1)
		w.savedAt = time.Time{}
		return w.countTraffic(time.Now())
	}
}

// Refresh reads the caps and the sensors now, and applies and returns the allowance.
func (w *Warden) Refresh() Allowance {
	w.mu.Lock()
	defer w.mu.Unlock()
	capsErr := w.reloadCaps()
	sample := w.measure()
	trafficErr := w.countTraffic(sample.Time)
	pause, pauseErr := restore[Pause](w.charge.Dir, pauseFile)
	sample.Pause, sample.Today = pause, w.today.Bytes
	// If we cannot tell what the owner wants, it may well be less than before.
	for _, err := range []error{capsErr, pauseErr, trafficErr} {
		if err != nil {
			sample.Problems = append(sample.Problems, err.Error())
		}
	}
	allowance := w.governor.Decide(w.caps, sample, w.charge.Workers)
	w.throttle.set(allowance.Share)
	w.charge.Supervisor.SetMemoryLimit(allowance.Memory)
	w.gauges = gaugesOf(w.caps, sample, allowance)
	w.charge.Allow(allowance)
	return allowance
}

// LowPriority reports whether the caps have processes run at the lowest priority.
func (w *Warden) LowPriority() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.caps.Yield
}

// Gauges returns what the last sample found.
func (w *Warden) Gauges() Gauges {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.gauges
}

// Cost returns what the node has spent so far, but for model tokens.
func (w *Warden) Cost() Cost {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.measure()
	return w.account.cost(w.workCPU + ownCPU())
}

func (w *Warden) reloadCaps() error {
	caps, err := w.charge.Caps()
	if err != nil || maps.Equal(caps.given, w.configured.given) {
		return err
	}
	time.Sleep(settleTime)
	again, err := w.charge.Caps()
	if err == nil && maps.Equal(again.given, caps.given) {
		return w.adopt(caps, w.adjusted)
	}
	return err
}

func (w *Warden) measure() Sample {
	cpu, running := w.charge.Supervisor.Usage().CPU, w.throttle.running()
	sample := w.sampler.sample(w.caps, cpu+ownCPU())
	w.account.add(sample, cpu > w.workCPU)
	w.workCPU = cpu
	if span := running - w.widthRunning; span >= shortestSpan {
		w.width = (cpu - w.widthCPU).Seconds() / span.Seconds()
		w.widthCPU, w.widthRunning = cpu, running
	}
	sample.Width = w.width
	return sample
}

func (w *Warden) countTraffic(now time.Time) error {
	total := w.charge.Traffic()
	w.today.add(now, total-w.counted)
	w.counted = total
	if w.today.Bytes == w.saved.Bytes || now.Sub(w.savedAt) < saveInterval {
		return nil
	}
	if err := save(w.charge.Dir, trafficFile, w.today); err != nil {
		return err
	}
	w.saved, w.savedAt = w.today, now
	return nil
}
