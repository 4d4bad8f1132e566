package donor

// The thermostat's tuning. A sensor lags the silicon, so it steers by where the
// temperature is heading rather than by where it is.
const (
	margin     = 2.0  // °C below the cap at which it settles
	hysteresis = 4.0  // °C below the cap at which work resumes after a stop
	gain       = 0.05 // share of the time, per °C
	resetTime  = 15.0 // seconds in which a steady error doubles its correction
	lookahead  = 6.0  // seconds
	slopeTime  = 3.0  // seconds over which the slope is averaged
	recovery   = 0.02 // share regained each second after a stop
	sprintRoom = 30.0 // °C below the cap at which all is regained in a second
	leastShare = 0.01 // below the cap, work slows but never stops
)

// thermostat is a PID controller for the share of time in which work may run,
// with a stop at the cap.
type thermostat struct {
	stopped bool
	share   float64
	caution float64 // the share withheld since the last stop
	last    float64 // °C; zero before the first reading
	slope   float64 // °C a second
	steady  float64 // the integral term: the share that holds the temperature
}

// step takes a reading, seconds after the last one.
func (t *thermostat) step(celsius, limit, seconds float64) {
	if t.last != 0 {
		t.slope += (celsius - t.last - t.slope*seconds) / (slopeTime + seconds)
	}
	t.last = celsius
	t.stopped = celsius >= limit || (t.stopped && celsius > limit-hysteresis)

	room := limit - margin - (celsius + lookahead*t.slope)
	// The integral never exceeds what is needed to run flat out, or a cool spell
	// would wind it up and the next burst of work would overshoot.
	t.steady = max(min(t.steady+gain*room*seconds/resetTime, 1-gain*room, 1), 0)
	// After a stop the lagging sensor is still falling, which is no reason to sprint.
	ease := (limit - celsius) / sprintRoom
	t.caution = max(t.caution-seconds*max(recovery, ease*ease), 0)
	if t.stopped {
		t.caution = 1 - 0.6*t.steady
	}
	t.share = max(min(t.steady+gain*room, 1-t.caution), leastShare)
}
