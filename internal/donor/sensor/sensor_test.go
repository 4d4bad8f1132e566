package sensor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/sensortest"
)

func TestTemperatureIsTheCPUs(t *testing.T) {
	tree := sensortest.New(t)
	tree.Set("hwmon/hwmon0", "name=nvme", "temp1_input=95000")
	require.ErrorContains(t, Temperature().Err, "no CPU temperature sensor")
	tree.Set("thermal/thermal_zone0", "type=acpitz", "temp=50000")
	require.InDelta(t, 50, Temperature().Value, 0)
	tree.Set("hwmon/hwmon1", "name=coretemp", "temp1_input=41000", "temp2_input=44500", "temp3_input=255000", "temp1_crit=100000")
	heat := Temperature()
	require.NoError(t, heat.Err)
	require.InDelta(t, 44.5, heat.Value, 0)
	require.Equal(t, []string{"sensor coretemp reads 255 °C, which cannot be right"}, heat.Faults)
}

func TestChargeInEveryUnit(t *testing.T) {
	for _, c := range []struct {
		first, second []string
		want          float64
	}{
		{[]string{"energy_now=18000000", "energy_full=20000000"}, []string{"charge_now=500000", "charge_full=5000000", "voltage_min_design=12000000"}, 0.3},
		{[]string{"charge_now=18", "charge_full=20"}, []string{"charge_now=6", "charge_full=60"}, 0.3},
		{[]string{"capacity=90"}, []string{"energy_now=6", "energy_full=60"}, 0.5},
		{[]string{"capacity=90"}, []string{"present=0", "capacity=0"}, 0.9},
	} {
		tree := sensortest.New(t)
		tree.Set("power_supply/a", append(c.first, "type=Battery")...)
		tree.Set("power_supply/b", append(c.second, "type=Battery")...)
		require.InDelta(t, c.want, sysfsPower().Charge.Value, 1e-9)
	}
}

func TestMacBattery(t *testing.T) {
	power := macPower(`+-o AppleSmartBattery  <class AppleSmartBattery>
    {
      "Amperage" = 18446744073709550616
      "CurrentCapacity" = 64
      "ExternalConnected" = No
      "MaxCapacity" = 100
      "Voltage" = 12000
      "BatteryData" = {"Voltage"=1,"MaxCapacity"=2}
    }`)
	require.Equal(t, Power{Unplugged: true, Draining: true, Charge: Of(0.64, nil), Watts: 12}, power)
	require.ErrorIs(t, macPower("").Charge.Err, ErrNoBattery)
}

func FuzzMacPower(f *testing.F) {
	f.Add("\"MaxCapacity\" = 100\n\"CurrentCapacity\" = 5")
	f.Fuzz(func(t *testing.T, registry string) { require.InDelta(t, 0.5, macPower(registry).Charge.Value, 0.5) })
}

func TestMeter(t *testing.T) {
	tree := sensortest.New(t)
	var meter Meter
	read := func(power Power, wantJoules float64, want Boundary) {
		t.Helper()
		joules, boundary := meter.Read(power, time.Second)
		require.Equal(t, want, boundary)
		require.InDelta(t, wantJoules, joules, 1e-9)
	}
	read(Power{Stored: 100}, 0, Unknown)
	read(Power{Unplugged: true, Stored: 100}, 0, Unknown)
	read(Power{Unplugged: true, Stored: 88}, 12, Battery)

	tree.Set("powercap/intel-rapl:0", "name=package-0", "energy_uj=9000000", "max_energy_range_uj=10000000")
	tree.Set("powercap/intel-rapl:0:0", "name=core", "energy_uj=1")
	tree.Set("powercap/intel-rapl-mmio:0", "name=package-0", "energy_uj=1")
	read(Power{}, 0, Unknown)
	tree.Set("powercap/intel-rapl:0", "energy_uj=2000000")
	tree.Set("powercap/intel-rapl-mmio:0", "energy_uj=3000001")
	read(Power{}, 3, Packages)

	tree.Set("powercap/intel-rapl:1", "name=psys", "energy_uj=0")
	read(Power{}, 0, Unknown)
	tree.Set("powercap/intel-rapl:1", "energy_uj=7000000")
	read(Power{}, 7, Platform)
}

func TestDiskUseCountsBlocksThroughALink(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.Symlink(dir, link))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sparse"), make([]byte, 1<<20), 0o600))
	require.NoError(t, os.Truncate(filepath.Join(dir, "sparse"), 1<<30))
	used, err := DiskUse(link)
	require.NoError(t, err)
	require.InDelta(t, 1<<20, used, 1<<16)
}
