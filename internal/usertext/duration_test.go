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
