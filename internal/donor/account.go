package donor

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/internal/donor/sensor"
)

// Cost is what a node has spent since it started. The three resources are never converted into one another.
type Cost struct {
	CPUSeconds float64 `json:"cpu_seconds"`
	// Joules covers all within the meter's boundary, other programs too, for the
	// time in which Lean was working. It is nil unless all that time was metered.
	Joules *float64        `json:"joules"`
	Meter  sensor.Boundary `json:"meter"`
	Tokens float64         `json:"model_tokens"`
}

// Per divides the cost among proofs, of which there must be at least one.
func (c Cost) Per(proofs int) Cost {
	c.CPUSeconds /= float64(proofs)
	c.Tokens /= float64(proofs)
	if c.Joules != nil {
		c.Joules = new(*c.Joules / float64(proofs))
	}
	return c
}

func (c Cost) String() string {
	if c.Joules == nil {
		return c.Known() + ", energy unknown"
	}
	return c.Known()
}

// Known describes the resources that were measured.
func (c Cost) Known() string {
	text := fmt.Sprintf("%.2f s of CPU, %.0f model tokens", c.CPUSeconds, c.Tokens)
	if c.Joules != nil {
		text += fmt.Sprintf(", %.1f J for the %s", *c.Joules, c.Meter)
	}
	return text
}

// account adds up energy over the time in which the node works.
type account struct {
	meter    sensor.Meter
	at       time.Time
	joules   float64
	boundary sensor.Boundary // empty until the first work
}

func (a *account) add(sample Sample, worked bool) {
	elapsed := sample.Time.Round(0).Sub(a.at) // by the wall clock, which runs on through sleep
	first := a.at.IsZero()
	a.at = sample.Time.Round(0)
	joules, boundary := a.meter.Read(sample.Power.Value, elapsed)
	if first || !worked || elapsed > time.Minute { // what a sleeping machine used is not ours
		return
	}
	if a.boundary != "" && a.boundary != boundary {
		boundary = sensor.Unknown
	}
	a.joules, a.boundary = a.joules+joules, boundary
}

func (a *account) cost(cpu time.Duration) Cost {
	if a.boundary == sensor.Unknown || a.joules <= 0 { // a battery's gauge may not have moved yet
		return Cost{CPUSeconds: cpu.Seconds(), Meter: sensor.Unknown}
	}
	return Cost{CPUSeconds: cpu.Seconds(), Joules: new(a.joules), Meter: a.boundary}
}
