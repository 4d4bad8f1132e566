package donor

import "github.com/qedmesh/qedmesh/internal/donor/sensor"

// Gauges are one sample, for showing. What was not measured is nil.
type Gauges struct {
	Temperature *float64 `json:"temperature"` // °C
	MaxTemp     float64  `json:"max_temp"`    // zero for none
	Battery     *float64 `json:"battery"`     // from 0 to 1
	Unplugged   bool     `json:"unplugged"`
	Disk        *uint64  `json:"disk"`  // bytes in the data directory
	Today       uint64   `json:"today"` // bytes of traffic
	Workers     int      `json:"workers"`
	// Pause is the owner's pause, if one is active.
	Pause Pause `json:"pause"`
	// Stops are the other reasons why nothing may run.
	Stops []string `json:"stops"`
	Notes []string `json:"notes"`
}

func gaugesOf(caps Caps, sample Sample, allowance Allowance) Gauges {
	gauges := Gauges{
		MaxTemp: caps.MaxTemp, Unplugged: sample.Power.Value.Unplugged, Today: sample.Today,
		Workers: allowance.Workers, Notes: allowance.Notes, Stops: []string{},
	}
	if sample.Heat.Err == nil {
		gauges.Temperature = &sample.Heat.Value
	}
	if sample.Power.Err == nil {
		gauges.Battery = valueOf(sample.Power.Value.Charge)
	}
	if caps.MaxDisk > 0 {
		gauges.Disk = valueOf(sample.Disk)
	}
	if sample.Pause.active(sample.Time) {
		gauges.Pause = sample.Pause
	}
	for _, reason := range allowance.Reasons {
		if reason != sample.Pause.reason(sample.Time) {
			gauges.Stops = append(gauges.Stops, reason)
		}
	}
	return gauges
}

func valueOf[T any](reading sensor.Reading[T]) *T {
	if reading.Err != nil {
		return nil
	}
	return &reading.Value
}
