package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
)

func TestLongerSearchesTakeATimeOrOff(t *testing.T) {
	var options daemon.Options
	read := func(flags ...string) error {
		app := &cli.App{Flags: proverFlags(), Action: func(c *cli.Context) error { return readProverFlags(c, &options) }}
		return app.Run(append([]string{"run"}, flags...))
	}
	for flag, wanted := range map[string]time.Duration{
		"--workers=1": time.Hour, "--budget=1s": 6 * time.Minute,
		"--longer-searches=10m": 10 * time.Minute, "--longer-searches=off": 0, "--longer-searches=0": 0,
	} {
		require.NoError(t, read(flag))
		require.Equal(t, wanted, options.Patience, flag)
	}
	require.ErrorContains(t, read("--longer-searches=10"), "such as 30m, or off")
}
