package donor

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
)

func (y *yard) setting(name string) Setting {
	settings := y.Settings()
	return settings[slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name })]
}

func TestTheOwnersLatestWordOnACapHolds(t *testing.T) {
	y := newYard(t, maxTemp, "90")
	y.SetTemperature("70000")
	require.NoError(t, y.Adjust(maxTemp, " 60C "))
	require.Len(t, y.Gauges().Stops, 1, "it holds at once")
	adjusted := Setting{Name: maxTemp, Value: "60C", Configured: "90", Adjusted: true}
	require.Equal(t, adjusted, y.setting(maxTemp))

	for _, bad := range [][2]string{{maxTemp, "warm"}, {"workers", "9"}} {
		require.Equal(t, fault.Misuse, fault.StatusOf(y.Adjust(bad[0], bad[1])))
	}
	y.stop()
	y.start()
	require.Equal(t, adjusted, y.setting(maxTemp), "through a mistake and a restart")
	diagnosis, err := Diagnose(Unlimited(), y.dir)
	require.NoError(t, err)
	require.False(t, diagnosis.MayRun(), "doctor knows of it")

	y.choose(maxTemp, "85")
	require.True(t, y.Refresh().MayRun())
	y.choose(maxTemp, "90")
	y.stop()
	y.start()
	require.Equal(t, Setting{Name: maxTemp, Value: "90", Configured: "90"}, y.setting(maxTemp), "what was superseded does not come back")

	require.NoError(t, y.Adjust(maxTemp, "60"))
	y.choose("cores", "1")
	require.False(t, y.Refresh().MayRun(), "to leave a flag out is to say nothing")
	require.NoError(t, y.Adjust(maxTemp, ""))
	require.Empty(t, y.Gauges().Stops)

	require.NoError(t, y.Adjust(onMetered, "false"))
	require.NoError(t, y.Adjust(onMetered, "true"))
	require.False(t, y.setting(onMetered).Adjusted, "a switch that is flipped back is as configured")
}

func TestEveryCapShowsTheValueInForce(t *testing.T) {
	defaults, unlimited := Defaults(), Unlimited()
	for _, option := range Options {
		require.Equal(t, option.Default, option.show(&defaults), option.Name)
		require.True(t, option.Switch || option.show(&unlimited) == off, option.Name)
	}
	defaults.Cores = 1000
	require.Equal(t, "1000", Options[slices.IndexFunc(Options, func(o Option) bool { return o.Name == "cores" })].show(&defaults))
}

func TestNoCapChangesAnother(t *testing.T) {
	for _, start := range []func() Caps{Defaults, Unlimited} {
		for _, option := range Options {
			for _, text := range []string{option.Default, off, "true", "false", "1", "30%", "1GB", "1MB/s", "70C", "Sat-Sun"} {
				before, after := start(), start()
				if after.Set(option.Name, text) != nil {
					continue
				}
				for _, other := range Options {
					require.True(t, other.Name == option.Name || other.show(&before) == other.show(&after), "%s %s changes %s", option.Name, text, other.Name)
				}
			}
		}
	}
}
