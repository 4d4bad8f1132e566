package donor

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// laptop is a thermal model: a die that warms within seconds, on a heat sink
// that takes much longer, read by a sensor that lags, jitters and rounds.
type laptop struct {
	idle                float64 // °C
	dieRise, sinkRise   float64 // °C that each adds at full load
	dieTime, sinkTime   float64 // seconds
	sensorTime, jitter  float64
	die, sink, laggedBy float64
}

const modelStep = 12500 * time.Microsecond

func (l *laptop) celsius() float64 { return l.idle + l.die + l.sink }

func (l *laptop) run(load float64) {
	before, dt := l.celsius(), modelStep.Seconds()
	l.die += (load*l.dieRise - l.die) * dt / l.dieTime
	l.sink += (load*l.sinkRise - l.sink) * dt / l.sinkTime
	l.laggedBy += l.celsius() - before - l.laggedBy*dt/l.sensorTime
}

// The best that the cap allows is a controller that sees the true temperature
// at every instant, and works whenever it is under the cap.
func TestThermalModel(t *testing.T) {
	const limit, duration = 80, 20 * time.Minute
	caps := with(t, Unlimited(), "max-temp", "80")
	random := rand.New(rand.NewPCG(1, 1))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	overshoot, leastWork := math.Inf(-1), 1.0
	for range 100 {
		governed := laptop{
			idle: between(35, 50), dieRise: between(0, 20), sinkRise: between(35, 55),
			dieTime: between(1.5, 4), sinkTime: between(15, 120), sensorTime: between(0.5, 5), jitter: between(0, 0.5),
		}
		ideal := governed
		var governor Governor
		var share, work, idealWork float64
		for now := time.Duration(0); now < duration; now += modelStep {
			if now%sampleInterval == 0 {
				sample := Sample{Time: time.Unix(0, 0).Add(now)}
				sample.Heat.Value = math.Round(governed.celsius() - governed.laggedBy + governed.jitter*random.NormFloat64())
				share = governor.Decide(caps, sample, 1).Share
			}
			load, idealLoad := min(max((share*cycle.Seconds()-(now%cycle).Seconds())/modelStep.Seconds(), 0), 1), 0.0
			if ideal.celsius() < limit {
				idealLoad = 1
			}
			if now > duration/2 && now < duration/2+30*time.Second { // the goals run out for a while
				load, idealLoad = 0, 0
			}
			governed.run(load)
			ideal.run(idealLoad)
			work, idealWork = work+load, idealWork+idealLoad
			overshoot = max(overshoot, governed.celsius()-limit)
		}
		leastWork = min(leastWork, work/idealWork)
	}
	t.Logf("worst of 100 machines: %+.1f °C against the cap, %.1f%% of the possible work", overshoot, 100*leastWork)
	require.LessOrEqual(t, overshoot, 2.0)
	require.GreaterOrEqual(t, leastWork, 0.9)
}
