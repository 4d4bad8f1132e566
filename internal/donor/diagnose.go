package donor

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/internal/donor/sensor"
)

// Diagnosis is what a node that started now would be allowed, and what it would see.
type Diagnosis struct {
	Allowance
	Readings []Reading
}

// Reading is one sensor, in words.
type Reading struct{ Name, Text string }

// Diagnose reads the sensors once. Dir is the node's data directory, or empty if there is no node.
func Diagnose(caps Caps, dir string) (Diagnosis, error) {
	var pause Pause
	var today traffic
	if dir == "" {
		caps.MaxDisk = 0
	} else {
		var pauseErr, trafficErr, capsErr error
		pause, pauseErr = restore[Pause](dir, pauseFile)
		today, trafficErr = restore[traffic](dir, trafficFile)
		adjusted, readErr := restore[adjustments](dir, adjustmentsFile)
		caps, capsErr = adjusted.inEffect(caps).applyTo(caps)
		if err := errors.Join(pauseErr, trafficErr, readErr, capsErr); err != nil {
			return Diagnosis{}, err
		}
	}
	s := sampler{dir: dir}
	sample := s.sample(caps, ownCPU())
	if caps.MaxLoad > 0 { // load is a difference between two samples
		time.Sleep(shortestSpan)
		sample = s.sample(caps, ownCPU())
	}
	today.add(sample.Time, 0)
	sample.Pause, sample.Today = pause, today.Bytes
	return Diagnosis{new(Governor).Decide(caps, sample, 1), describe(caps, sample)}, nil
}

func describe(caps Caps, sample Sample) (readings []Reading) {
	add := func(name, text string, err error) {
		if err != nil {
			text = "not measured: " + err.Error()
		}
		readings = append(readings, Reading{name, text})
	}
	if caps.MaxTemp > 0 {
		add("temperature", fmt.Sprintf("%.0f °C, with max-temp %.0f °C", sample.Heat.Value, caps.MaxTemp), sample.Heat.Err)
	}
	power := sample.Power.Value
	source := map[bool]string{false: "plugged in", true: "unplugged"}[power.Unplugged]
	add("battery", percent(power.Charge.Value)+", "+source, cmp.Or(sample.Power.Err, power.Charge.Err))
	if !caps.OnMetered {
		add("metered", map[bool]string{false: "no", true: "yes"}[sample.Metered.Value], sample.Metered.Err)
	}
	var meter sensor.Meter
	meter.Read(power, 0)
	_, boundary := meter.Read(power, 0)
	add("energy", string(boundary), nil)
	return readings
}
