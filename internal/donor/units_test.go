package donor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// with returns caps after the user has set each name to the text after it.
func with(t *testing.T, caps Caps, pairs ...string) Caps {
	for i := 0; i < len(pairs); i += 2 {
		require.NoError(t, caps.Set(pairs[i], pairs[i+1]))
	}
	return caps
}

func TestWaysOfWritingAValue(t *testing.T) {
	for _, text := range []string{"80", "80C", "80°C", "80 °c", "80℃", "80ºC", "80°", "80.0", "176F", "80\u00a0°C"} {
		require.InDelta(t, 80, with(t, Caps{}, "max-temp", text).MaxTemp, 1e-9, text)
	}
	for _, text := range []string{"40%", "40 %", "40", "４０％"} {
		require.InDelta(t, 0.4, with(t, Caps{}, "cpu-share", text).CPUShare, 1e-9, text)
	}
	for text, want := range map[string]uint64{"2GB": 2e9, "2 GiB": 2 << 30, "2gb": 2e9, "1.5G": 15e8, "500 MB": 5e8, "Off": 0} {
		require.Equal(t, want, with(t, Defaults(), "max-memory", text).MaxMemory, text)
	}
	for _, text := range []string{"1MB/s", "1MB", "1MBps", "8Mbit/s", "8 Mbps", "1000 kB/s"} {
		require.EqualValues(t, 1e6, with(t, Caps{}, "max-rate", text).MaxRate, text)
	}
	require.Equal(t, 3, with(t, Caps{}, "cores", "3").Cores)
	require.Equal(t, 1, with(t, Caps{}, "cores", "0.001%").Cores)
	for _, option := range Options {
		with(t, Caps{}, option.Name, option.Default)
	}
}

func TestDoubtfulValuesAreRefusedWithTheFix(t *testing.T) {
	for _, c := range [][3]string{
		{"max-temp", "176", `"176F"`}, {"max-temp", "NaN", `"80C"`}, {"max-temp", "80K", `"80C"`}, {"max-temp", "", `"80C"`},
		{"cpu-share", "0.4", `write "40%" or "0.4%"`}, {"cpu-share", "140%", "up to 100"}, {"cpu-share", "0", `"off"`},
		{"max-memory", "2", "its unit"}, {"max-memory", "1,5GB", `"1.5 GiB"`}, {"max-disk", "-1GB", "its unit"},
		{"max-rate", "8Mb/s", "bits or bytes"}, {"max-rate", "1MB/h", `"500kB/s"`},
		{"cores", "0", "such as 2"}, {"cores", "1.5", "such as 2"}, {"on-battery", "never", "true or false"},
		{"hours", "9am-5pm", "24-hour"}, {"hours", "25:00-03:00", "24-hour"}, {"hours", "Mox", "24-hour"},
		{"hours", "Sat, Sun 09:00-12:00", "times of its own"}, {"hours", "Mon 9-12, 14-17", "days of its own"},
	} {
		require.ErrorContains(t, new(Caps).Set(c[0], c[1]), c[2], c[1])
	}
}

func TestHours(t *testing.T) {
	hours := with(t, Caps{}, "hours", "Mon–Fri 18:00-08:00, Sunday").Hours
	at := func(day, hour, minute int) time.Time { return time.Date(2027, 1, 3+day, hour, minute, 0, 0, time.UTC) } // from Sunday
	for when, want := range map[time.Time]bool{
		at(0, 12, 0): true, at(1, 0, 0): false, at(1, 17, 59): false, at(1, 18, 0): true,
		at(2, 7, 59): true, at(2, 8, 0): false, at(6, 7, 0): true, at(6, 18, 0): false,
	} {
		require.Equal(t, want, hours.allow(when), when)
	}
	require.Equal(t, at(7, 0, 0), hours.next(at(6, 9, 30)))
	require.True(t, with(t, Caps{}, "hours", "Sat 22-6").Hours.allow(at(0, 5, 0)), "past the week's end")
}

func FuzzSet(f *testing.F) {
	for _, text := range []string{"80°C", "40%", "2 GiB", "8Mbit/s", "Fri-Mon 22:30-6"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, option := range Options {
			var caps Caps
			if caps.Set(option.Name, text) == nil {
				require.True(t, caps.CPUShare >= 0 && caps.CPUShare <= 1 && caps.MaxTemp <= hottestCap)
				require.True(t, caps.Hours.allow(caps.Hours.next(time.Unix(0, 0))))
			}
		}
	})
}
