package usertext

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADurationIsWrittenAsItIsTyped(t *testing.T) {
	for _, typed := range []string{"0s", "300ms", "10s", "1m30s", "8m", "10m", "1h", "10h", "1h30m", "1h0m10s"} {
		d, err := time.ParseDuration(typed)
		require.NoError(t, err)
		require.Equal(t, typed, Duration(d))
	}
}

func TestADurationMayBeInDays(t *testing.T) {
	for typed, want := range map[string]time.Duration{"1d": 24 * time.Hour, "1d12h": 36 * time.Hour, "90s": 90 * time.Second} {
		d, err := ParseDuration(typed)
		require.NoError(t, err)
		require.Equal(t, want, d, typed)
	}
	for _, typed := range []string{"", "d", "-1d", "1d2", "1d-2h", "1d1d", "1day", "999999d"} {
		_, err := ParseDuration(typed)
		require.Error(t, err, typed)
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1d12h")
	f.Fuzz(func(t *testing.T, typed string) {
		if d, err := ParseDuration(typed); err == nil {
			again, err := ParseDuration(Duration(d))
			require.NoError(t, err)
			require.Equal(t, d, again)
		}
	})
}
