package donor

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/donor/sensor"
	"github.com/qedmesh/qedmesh/internal/testkit/sensortest"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// yard is an enforcer with a fake sensor tree, and caps that a test can change.
type yard struct {
	*Enforcer
	sensortest.Tree
	t          testing.TB
	dir        string
	supervisor sandbox.Supervisor
	settings   atomic.Pointer[[2]string]
	traffic    atomic.Uint64
	stop       func()
}

func newYard(t testing.TB, name, text string) *yard {
	y := &yard{Tree: sensortest.New(t), t: t, dir: t.TempDir()}
	y.SetTemperature("40000")
	y.choose(name, text)
	y.start()
	return y
}

func (y *yard) choose(name, text string) { y.settings.Store(&[2]string{name, text}) }

func (y *yard) start() {
	var err error
	y.Enforcer, err = NewEnforcer(EnforcerConfig{
		Dir: y.dir, Workers: 1, Supervisor: &y.supervisor, Traffic: y.traffic.Load, Allow: func(Allowance) {},
		Caps: func() (Caps, error) {
			caps, setting := Unlimited(), y.settings.Load()
			err := caps.Set(setting[0], setting[1])
			return caps, err
		},
	})
	require.NoError(y.t, err)
	stop := y.Start()
	y.stop = sync.OnceFunc(func() { require.NoError(y.t, stop()) })
	y.t.Cleanup(y.stop)
}

const endless = "partial def spin (n : UInt64) : IO Unit := do if (← IO.monoMsNow) != 0 then spin (n + 1)\n#eval spin 0"

// lean starts Lean on a file, and returns the process with its id.
func (y *yard) lean(text string) (*sandbox.Process, int) {
	lean, err := toolchain.Pin{Name: toolchain.Default}.Find()
	require.NoError(y.t, err)
	path := filepath.Join(y.t.TempDir(), "Work.lean")
	require.NoError(y.t, os.WriteFile(path, []byte(text), 0o600))
	process, err := y.supervisor.Start(sandbox.Command{Path: lean.Bin("lean"), Args: []string{path}, Env: lean.Env()}, os.Stderr, os.Stderr)
	require.NoError(y.t, err)
	y.t.Cleanup(process.Kill)
	return process, y.supervisor.Groups()[0]
}

// stopped reports whether the kernel has stopped the process.
func stopped(pid int) bool {
	process, _ := procfs.NewProc(pid)
	stat, _ := process.Stat()
	return stat.State == "T"
}

func (y *yard) await(what string, condition func() bool) time.Duration {
	start := time.Now()
	require.Eventually(y.t, condition, time.Minute, 5*time.Millisecond, what)
	return time.Since(start)
}

func TestLeanStopsAtEachCapAndResumes(t *testing.T) {
	y := newYard(t, "max-temp", "80")
	process, pid := y.lean(endless)
	y.Set("power_supply/BAT0", "type=Battery", "status=Discharging", "capacity=50")
	big := filepath.Join(y.dir, "big")
	for _, c := range []struct {
		name       string
		pass, mend func()
	}{
		{"temperature", func() { y.SetTemperature("91000") }, func() { y.SetTemperature("40000") }},
		{"battery", func() { y.choose("min-battery", "60%") }, func() { y.Set("power_supply/BAT0", "status=Charging", "capacity=70") }},
		{"disk", func() {
			y.choose("max-disk", "1MB")
			require.NoError(t, os.WriteFile(big, make([]byte, 2e6), 0o600))
		}, func() { require.NoError(t, os.Remove(big)) }},
		{"bad setting", func() { y.choose("max-temp", "warm") }, func() { y.choose("max-temp", "80") }},
		{"pause", func() { require.NoError(t, SetPause(y.dir, Pause{Paused: true})) }, func() { require.NoError(t, SetPause(y.dir, Pause{})) }},
	} {
		before := process.Usage().CPU
		y.await("Lean works before: "+c.name, func() bool { return y.Refresh().Share == 1 && process.Usage().CPU > before && !stopped(pid) })
		c.pass()
		took := y.await("Lean stops at: "+c.name, func() bool { return stopped(pid) })
		t.Logf("%s: Lean stopped after %v", c.name, took.Round(time.Millisecond))
		require.NotEmpty(t, y.Refresh().Reasons)
		c.mend()
	}
}

func TestAShareIsKeptInEveryCycle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := throttle{supervisor: new(sandbox.Supervisor)}
		defer throttle.set(1)
		for _, share := range []float64{0.25, 0, 0.8, 1} {
			throttle.set(0)
			throttle.set(share)
			before := throttle.running()
			time.Sleep(8 * cycle) // of the bubble's clock
			require.InDelta(t, share, (throttle.running()-before).Seconds()/(8*cycle).Seconds(), 1e-6)
		}
	})
}

func TestLeanRunsInBurstsUnderAShare(t *testing.T) {
	y := newYard(t, "cpu-share", "25%")
	_, pid := y.lean(endless)
	for range 2 {
		y.await("Lean rests", func() bool { return stopped(pid) })
		y.await("Lean runs", func() bool { return !stopped(pid) })
	}
}

func BenchmarkQuarterShare(b *testing.B) {
	y := newYard(b, "cpu-share", "100%")
	process, _ := y.lean(endless)
	y.await("Lean is in its loop", func() bool { return process.Usage().CPU > time.Second })
	y.choose("cpu-share", "25%")
	y.Refresh()
	before := process.Usage().CPU
	for b.Loop() {
		time.Sleep(16 * cycle)
	}
	b.ReportMetric(100*(process.Usage().CPU-before).Seconds()/b.Elapsed().Seconds(), "%core")
}

func TestADownloadIsCountedAndCutShortAtTheDailyCap(t *testing.T) {
	sensortest.New(t)
	dir, caps := t.TempDir(), Unlimited()
	require.NoError(t, caps.Set("max-daily", "1MB"))
	download := func(bytes uint64, work func(context.Context) error) error {
		return Download(t.Context(), dir, func() (Caps, error) { return caps, nil }, func(ctx context.Context) error {
			downloads.CounterOf(ctx).Add(bytes)
			return work(ctx)
		})
	}
	require.NoError(t, download(6e5, context.Context.Err))
	require.ErrorContains(t, download(6e5, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }), "max-daily")
	require.ErrorContains(t, download(0, context.Context.Err), "max-daily", "and the next does not start")
}

func TestMemoryCapEndsLeanUndecided(t *testing.T) {
	y := newYard(t, "max-memory", "400MB")
	process, _ := y.lean(`def hoard : IO Unit := do
  let mut all := #[]
  for i in [0:300] do
    all := all.push (Array.replicate 500000 i)
    IO.sleep 10
  IO.println all.size
#eval hoard`)
	var peak uint64
	for done := false; !done; {
		select {
		case <-process.Done():
			done = true
		case <-time.After(5 * time.Millisecond):
			peak = max(peak, process.Usage().Memory)
		}
	}
	t.Logf("under a cap of 400 MB, Lean peaked at %d MB", peak/1e6)
	require.ErrorIs(t, process.Wait(), sandbox.ErrMemory)
}

func TestDailyTotalAndPauseSurviveARestart(t *testing.T) {
	y := newYard(t, "max-daily", "1MB")
	y.traffic.Store(6e5)
	require.True(t, y.Refresh().MayRun())
	y.traffic.Store(7e5)
	require.NoError(t, SetPause(y.dir, Pause{Paused: true}))
	y.stop()

	y.traffic.Store(3e5)
	y.start()
	allowance := y.Refresh()
	require.True(t, allowance.Offline)
	require.Len(t, allowance.Reasons, 2)

	yesterday := traffic{Day: "2020-01-01", Bytes: 1e9}
	yesterday.add(time.Now(), 5)
	require.EqualValues(t, 5, yesterday.Bytes)
}

func TestEnergyIsMeasuredOrUnknown(t *testing.T) {
	var a account
	add := func(second int64, power sensor.Power, worked bool) Cost {
		a.add(Sample{Time: time.Unix(second, 0), Power: sensor.Of(power, nil)}, worked)
		return a.cost(8 * time.Second)
	}
	sensortest.New(t)
	require.Equal(t, "8.00 s of CPU, 0 model tokens, energy unknown", add(1, sensor.Power{Unplugged: true, Stored: 1000}, false).String())
	add(2, sensor.Power{Unplugged: true, Stored: 990}, false)
	add(3, sensor.Power{Unplugged: true, Stored: 970}, true)
	slept := add(3*3600, sensor.Power{Unplugged: true, Stored: 500}, true)
	require.Equal(t, "2.00 s of CPU, 0 model tokens, 5.0 J for the whole machine (battery)", slept.Per(4).String())
	require.Nil(t, add(3*3600+1, sensor.Power{Stored: 500}, true).Joules, "some of the work was not metered")
}
