package donor

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/qedmesh/qedmesh/internal/donor/sensor"
)

// Sample is the machine and the node at one instant.
type Sample struct {
	Time        time.Time
	Pause       Pause
	Heat        sensor.Heat
	Power       sensor.Reading[sensor.Power]
	Metered     sensor.Reading[bool]
	Disk        sensor.Reading[uint64]
	CPUs        int                     // that the machine has
	Others      sensor.Reading[float64] // cores that other programs are using
	Parallelism float64                 // cores that the node's processes use while they run
	Memory      uint64                  // that the node itself takes, without its processes
	Today       uint64                  // bytes of traffic
	// Problems are faults in reading the owner's settings or keeping count. Each stops work.
	Problems []string
}

// Allowance is what a node may do until the next sample. A zero limit is none.
type Allowance struct {
	// Reasons say why nothing may run. With none, work goes on.
	Reasons []string `json:"reasons"`
	// Notes say why work is slowed, and which readings were ignored.
	Notes   []string `json:"notes"`
	Workers int      `json:"-"`
	Share   float64  `json:"share"` // of the time, in which processes may run
	Memory  uint64   `json:"-"`     // for all processes together
	Rate    uint64   `json:"-"`
	Offline bool     `json:"offline"`
}

// MayRun reports whether any work is allowed.
func (a Allowance) MayRun() bool { return len(a.Reasons) == 0 }

// Governor decides allowances. It is pure: it keeps only what its hysteresis
// and its averages need. The zero Governor is ready to use.
type Governor struct {
	last       time.Time
	thermostat thermostat
	others     float64 // an average of Sample.Others
	drained    bool
	overloaded bool
}

// decision collects an allowance while each cap is checked in turn.
type decision struct {
	Allowance
	Sample
	caps    Caps
	seconds float64 // since the last sample
}

// longestStep bounds the time between samples, which is hours after the machine has slept.
const longestStep = 5 * time.Second

// Decide returns the allowance for a node that would run the given number of workers.
func (g *Governor) Decide(caps Caps, sample Sample, workers int) Allowance {
	r := decision{Sample: sample, caps: caps, seconds: min(max(sample.Time.Sub(g.last), 0), longestStep).Seconds()}
	r.Allowance = Allowance{Reasons: append([]string{}, sample.Problems...), Notes: []string{}, Workers: workers, Share: 1}
	g.last = sample.Time
	r.schedule()
	g.heat(&r)
	g.battery(&r)
	r.cpu()
	g.load(&r)
	r.space()
	r.network()
	if !r.MayRun() {
		r.Workers, r.Share = 0, 0
	}
	return r.Allowance
}

func (r *decision) stop(format string, args ...any) {
	r.Reasons = append(r.Reasons, fmt.Sprintf(format, args...))
}

func (r *decision) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// measured reports whether a reading is good. Without one, a cap that the user
// set stops work, and a default does not.
func (r *decision) measured(option string, err error) bool {
	if err != nil && r.caps.chosen(option) {
		r.stop("%s is set but cannot be measured: %v; to work without it, %s", option, err, howToLift(option))
	}
	return err == nil
}

// howToLift names the flag that lifts a cap. To leave the flag out is not enough, if the node remembers it.
func howToLift(name string) string {
	option, _ := optionNamed(name)
	lifted := option.show(new(Unlimited()))
	return fmt.Sprintf("set it to %s on the dashboard, or start again with --%s=%[1]s", lifted, name)
}

const dayAndTime = "Mon 15:04"

func (r *decision) schedule() {
	if r.Pause.active(r.Time) {
		r.stop("%s", r.Pause.reason(r.Time))
	}
	if !r.caps.Hours.allow(r.Time) {
		r.stop("outside the hours that are set, until %s", r.caps.Hours.next(r.Time).Format(dayAndTime))
	}
}

func (g *Governor) heat(r *decision) {
	limit := r.caps.MaxTemp
	if limit == 0 {
		g.thermostat = thermostat{}
		return
	}
	for _, fault := range r.Heat.Faults {
		r.note("ignored a temperature: %s", fault)
	}
	if r.measured(maxTemp, r.Heat.Err) {
		g.thermostat.step(r.Heat.Value, limit, r.seconds)
	}
	// With no good reading, the last one stands.
	switch t := g.thermostat; {
	case t.stopped:
		r.stop("too hot: the CPU's temperature is %.0f °C and max-temp is %.0f °C; work resumes at %.0f °C", t.last, limit, limit-hysteresis)
	case t.last != 0 && t.share < 1:
		r.Share = t.share
		r.note("slowed to stay under max-temp: the CPU is at %.0f °C of %.0f °C", t.last, limit)
	}
}

// rechargeMargin is how far above min-battery a drained battery must come.
const rechargeMargin = 0.02

func (g *Governor) battery(r *decision) {
	power, floor := r.Power.Value, r.caps.MinBattery
	if !r.caps.OnBattery && r.measured(onBattery, r.Power.Err) && power.Unplugged {
		r.stop("on battery; plug in, or set on-battery")
	}
	if floor == 0 || !r.measured(minBattery, cmp.Or(r.Power.Err, power.Charge.Err)) {
		return
	}
	// On an adapter too weak for the work, the battery charges as soon as work stops.
	charge := power.Charge.Value + 1e-9
	g.drained = (charge < floor && (power.Unplugged || power.Draining)) || (g.drained && charge < min(floor+rechargeMargin, 1))
	if g.drained {
		r.stop("the battery is at %s and min-battery is %s; charge it", percent(charge), percent(floor))
	}
}

// parallelismSlack allows for the coarse ticks in which CPU time is counted.
const parallelismSlack = 1.1

func (r *decision) cpu() {
	share := cmp.Or(r.caps.CPUShare, 1)
	if cores := r.caps.Cores; cores > 0 {
		r.Workers = min(r.Workers, cores)
		// One build may start many threads. It then gets the same CPU time, in bursts.
		if r.Parallelism > parallelismSlack*float64(cores) {
			share *= float64(cores) / r.Parallelism
		}
	}
	r.Share = min(r.Share, share)
}

const (
	loadTime   = 1.0 // seconds over which other programs' load is averaged
	resumeLoad = 0.8 // of max-load
)

func (g *Governor) load(r *decision) {
	if (r.caps.MaxLoad == 0 && !r.caps.Yield) || (r.caps.MaxLoad > 0 && !r.measured(maxLoad, r.Others.Err)) {
		return
	}
	// It rises at once and falls slowly, so that a gap in the owner's work is not filled.
	g.others = max(r.Others.Value, g.others+(r.Others.Value-g.others)*r.seconds/(loadTime+r.seconds))
	load, limit := g.others/float64(r.CPUs), r.caps.MaxLoad
	g.overloaded = limit > 0 && (load > limit || (g.overloaded && load > resumeLoad*limit))
	if g.overloaded {
		r.stop("other programs use %s of the CPU and max-load is %s", percent(load), percent(limit))
	}
	// One worker stays: at the lowest priority it takes only what is left over.
	if free := max(r.CPUs-int(math.Round(g.others)), 1); r.caps.Yield && free < min(r.Workers, r.CPUs) {
		r.Workers = free
		r.note("yielding cores to other programs")
	}
}

func (r *decision) space() {
	if limit := r.caps.MaxMemory; limit > r.Sample.Memory {
		r.Allowance.Memory = limit - r.Sample.Memory
	} else if limit > 0 {
		r.Allowance.Memory = 1
		r.stop("max-memory is %s, and the node needs %s before it starts Lean; raise it", humanize.Bytes(limit), humanize.Bytes(r.Sample.Memory))
	}
	if limit := r.caps.MaxDisk; limit > 0 && r.measured(maxDisk, r.Disk.Err) && r.Disk.Value >= limit {
		r.Offline = true // what peers send takes space too
		r.stop("the data directory takes %s of disk and max-disk is %s; raise it", humanize.Bytes(r.Disk.Value), humanize.Bytes(limit))
	}
}

func (r *decision) network() {
	stops := len(r.Reasons)
	if !r.caps.OnMetered && r.measured(onMetered, r.Metered.Err) && r.Metered.Value {
		r.stop("the network connection is metered; set on-metered to use it")
	}
	r.Rate = r.caps.MaxRate
	if limit := r.caps.MaxDaily; limit > r.Today {
		// No more than is left may pass, both ways, before the next sample, a second from now.
		r.Rate = min(cmp.Or(r.Rate, limit), max((limit-r.Today)/2, slowestRate))
	} else if limit > 0 {
		r.stop("today's network traffic has reached max-daily, %s; work resumes at midnight", humanize.Bytes(limit))
	}
	r.Offline = r.Offline || len(r.Reasons) > stops
}

// slowestRate lets the last bytes of a day's total go without a crawl.
const slowestRate = 4 << 10
