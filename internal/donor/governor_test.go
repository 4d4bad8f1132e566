package donor

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/donor/sensor"
	"github.com/qedmesh/qedmesh/internal/testkit/sensortest"
)

// reasons returns why a node that started now would not run.
func reasons(t *testing.T, caps Caps) string {
	allowance, err := Diagnose(caps, t.TempDir())
	require.NoError(t, err)
	return strings.Join(allowance.Reasons, "\n")
}

func TestMachineWithNoBatteryOfItsOwnRuns(t *testing.T) {
	tree := sensortest.New(t)
	require.Empty(t, reasons(t, Defaults()))
	tree.Set("power_supply/hidpp_battery_0", "type=Battery", "scope=Device", "status=Discharging", "capacity=5", "online=1")
	tree.Set("power_supply/usb", "type=USB", "online=0")
	require.Empty(t, reasons(t, Defaults()))
}

func TestAdapterOfAnyName(t *testing.T) {
	tree := sensortest.New(t)
	tree.Set("power_supply/BAT0", "type=Battery", "status=Not charging", "capacity=80")
	tree.Set("power_supply/wall9", "type=Mains", "online=1")
	require.Empty(t, reasons(t, Defaults()))
	tree.Set("power_supply/wall9", "online=0")
	require.Contains(t, reasons(t, Defaults()), "on battery")
	require.Contains(t, reasons(t, with(t, Defaults(), "min-battery", "off")), "on battery")
	require.Empty(t, reasons(t, Unlimited()))
	require.Empty(t, reasons(t, with(t, Defaults(), "on-battery", "true")))
	require.Contains(t, reasons(t, with(t, Defaults(), "on-battery", "false", "min-battery", "50%")), "on battery")
}

func TestTwoBatteriesAreOneCharge(t *testing.T) {
	tree := sensortest.New(t)
	tree.Set("power_supply/BAT0", "type=Battery", "status=Unknown", "energy_now=18000000", "energy_full=20000000", "capacity=90")
	tree.Set("power_supply/BAT1", "type=Battery", "status=Discharging", "energy_now=6000000", "energy_full=60000000", "capacity=10")
	require.Contains(t, reasons(t, with(t, Defaults(), "on-battery", "true", "min-battery", "31%")), "the battery is at 30%")
	require.Empty(t, reasons(t, with(t, Defaults(), "on-battery", "true", "min-battery", "30%")))
}

func TestBadTemperaturesNeverEndAStop(t *testing.T) {
	tree := sensortest.New(t)
	for _, caps := range []Caps{Defaults(), with(t, Unlimited(), "max-temp", "80")} {
		var governor Governor
		for i, reading := range []string{"91000", "-400000", "", "90000", "79000", "60000"} {
			tree.SetTemperature(reading)
			allowance := governor.Decide(caps, Sample{Time: time.Unix(int64(i), 0), Heat: sensor.Temperature(), CPUs: 2}, 1)
			require.Equal(t, reading == "60000", allowance.MayRun(), reading)
			require.Equal(t, i == 1 || i == 2, strings.Contains(strings.Join(allowance.Notes, ""), "ignored a temperature"), reading)
		}
	}
}

func TestOnlyAChosenCapStopsForWantOfASensor(t *testing.T) {
	broken := errors.New("broken")
	var sample Sample
	sample.CPUs, sample.Heat.Err, sample.Power.Err, sample.Metered.Err, sample.Disk.Err, sample.Others.Err = 2, broken, broken, broken, broken, broken
	require.Empty(t, new(Governor).Decide(Defaults(), sample, 1).Reasons)
	for name, text := range map[string]string{
		"max-temp": "80", "min-battery": "20%", "on-battery": "false", "on-metered": "false", "max-disk": "1GB", "max-load": "50%",
	} {
		allowance := new(Governor).Decide(with(t, Defaults(), name, text), sample, 1)
		require.Equal(t, []string{name + " is set but cannot be measured: broken; to work without it, " + howToLift(name)}, allowance.Reasons)
	}
}

func TestAllowances(t *testing.T) {
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC) // a Monday
	for _, c := range []struct {
		name, text string
		sample     Sample
		reason     string
		want       Allowance
	}{
		{"cores", "2", Sample{}, "", Allowance{Workers: 2, Share: 1}},
		{"cores", "2", Sample{Parallelism: 8}, "", Allowance{Workers: 2, Share: 0.25}},
		{"cpu-share", "25%", Sample{}, "", Allowance{Workers: 8, Share: 0.25}},
		{"yield", "true", Sample{Others: sensor.Of(5.2, nil)}, "", Allowance{Workers: 3, Share: 1}},
		{"yield", "true", Sample{Others: sensor.Of(8.0, nil)}, "", Allowance{Workers: 1, Share: 1}},
		{"max-load", "25%", Sample{Others: sensor.Of(4.0, nil)}, "other programs use 50%", Allowance{}},
		{"max-memory", "1GB", Sample{Memory: 1e8}, "", Allowance{Workers: 8, Share: 1, Memory: 9e8}},
		{"max-memory", "1MB", Sample{Memory: 1e8}, "max-memory is 1.0 MB", Allowance{Memory: 1}},
		{"max-disk", "1GB", Sample{Disk: sensor.Of[uint64](1e9, nil)}, "max-disk is 1.0 GB", Allowance{Offline: true}},
		{"max-rate", "1MB/s", Sample{}, "", Allowance{Workers: 8, Share: 1, Rate: 1e6}},
		{"max-daily", "1MB", Sample{Today: 9e5}, "", Allowance{Workers: 8, Share: 1, Rate: 5e4}},
		{"max-daily", "1MB", Sample{Today: 1e6}, "resumes at midnight", Allowance{Offline: true}},
		{"on-metered", "false", Sample{Metered: sensor.Of(true, nil)}, "is metered", Allowance{Offline: true}},
		{"hours", "18:00-08:00", Sample{}, "until Mon 18:00", Allowance{}},
		{"hours", "off", Sample{Pause: Pause{true, noon.Add(time.Hour)}}, "until 2027-01-04 13:00:00", Allowance{}},
		{"hours", "off", Sample{Pause: Pause{true, noon}}, "", Allowance{Workers: 8, Share: 1}},
	} {
		c.sample.Time, c.sample.CPUs = noon, 8
		got := new(Governor).Decide(with(t, Unlimited(), c.name, c.text), c.sample, 8)
		require.Contains(t, strings.Join(got.Reasons, ""), c.reason)
		got.Reasons, got.Notes = nil, nil
		require.Equal(t, c.want, got, "%s = %s", c.name, c.text)
	}
}

func TestWeakAdapterDoesNotFlap(t *testing.T) {
	var governor Governor
	mayRun := func(charge float64, draining bool) bool {
		power := sensor.Power{Draining: draining, Charge: sensor.Of(charge, nil)}
		return governor.Decide(Defaults(), Sample{CPUs: 2, Power: sensor.Of(power, nil)}, 1).MayRun()
	}
	require.True(t, mayRun(0.1, false), "charging")
	require.False(t, mayRun(0.19, true))
	require.False(t, mayRun(0.21, false))
	require.True(t, mayRun(0.22, false))
}

func TestTheAdviceOnAnUnmeasuredCapLiftsIt(t *testing.T) {
	require.Equal(t, "set it to off on the dashboard, or start again with --max-temp=off", howToLift(maxTemp))
	require.Equal(t, "set it to true on the dashboard, or start again with --on-metered=true", howToLift(onMetered))
}
