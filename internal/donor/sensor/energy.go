package sensor

import (
	"strings"
	"time"
)

// Boundary says what a meter's joules cover. None of them tells one program from another.
type Boundary string

// The boundaries.
const (
	Unknown  Boundary = "unknown"
	Platform Boundary = "whole platform (RAPL psys)"
	Packages Boundary = "CPU packages (RAPL)"
	Battery  Boundary = "whole machine (battery)"
)

// Meter measures energy between one call and the next. The zero Meter is ready to use.
type Meter struct {
	counters map[device]float64 // RAPL's, in microjoules
	power    Power
}

// Read returns the joules used since its last call, which was elapsed ago, or Unknown.
func (m *Meter) Read(power Power, elapsed time.Duration) (joules float64, boundary Boundary) {
	before := m.power
	m.power = power
	joules, boundary = m.readRAPL()
	if boundary != Unknown {
		return joules, boundary
	}
	switch {
	case !before.Unplugged || !power.Unplugged:
		return 0, Unknown
	case before.Stored > 0 && power.Stored > 0:
		return before.Stored - power.Stored, Battery // a gauge that corrects itself upwards takes some back
	case power.Watts > 0:
		return power.Watts * elapsed.Seconds(), Battery
	}
	return 0, Unknown
}

// readRAPL returns the joules that the CPU's RAPL counters have added since the last call. It reads psys or else the
// packages, since every other zone lies within those. Most kernels let only root read them.
func (m *Meter) readRAPL() (joules float64, boundary Boundary) {
	zones := map[Boundary][]device{}
	for _, zone := range devices("powercap", "intel-rapl:") {
		if name := zone.text("name"); name == "psys" {
			zones[Platform] = append(zones[Platform], zone)
		} else if strings.HasPrefix(name, "package") {
			zones[Packages] = append(zones[Packages], zone)
		}
	}
	boundary = Platform
	if len(zones[Platform]) == 0 {
		boundary = Packages
	}
	before, whole := m.counters, len(zones[boundary]) > 0
	m.counters = map[device]float64{}
	for _, zone := range zones[boundary] {
		now, err := zone.number("energy_uj")
		if err != nil {
			return 0, Unknown
		}
		m.counters[zone] = now
		last, known := before[zone]
		if now < last {
			wrap, _ := zone.number("max_energy_range_uj") // without it, the difference stays negative
			now += wrap
		}
		joules, whole = joules+(now-last)/1e6, whole && known && now >= last
	}
	if !whole {
		return 0, Unknown
	}
	return joules, boundary
}
