package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func TestADemoThatStaysServesOneDashboardUntilInterrupted(t *testing.T) {
	t.Parallel()
	u, scratch := userIn(t, t.TempDir()), t.TempDir()
	u.env = append(u.env, "TMPDIR="+scratch)
	running := u.start("demo", "--stay")
	running.await(node.NoticeJoined, 6)
	dashboards := running.seen(daemon.NoticeDashboard)
	require.Len(t, dashboards, 1)
	response, err := http.Get(dashboards[0].Detail)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)

	suggested := regexp.MustCompile("`qedmesh (status .*)`").FindStringSubmatch(fmt.Sprint(running.seen(daemon.NoticeNote)))
	require.NotNil(t, suggested)
	require.True(t, decode[daemon.Status](u.run(append(strings.Fields(suggested[1]), "--json")...)).Running)

	require.NoError(t, running.command.Process.Signal(os.Interrupt))
	running.until(func([]event) bool { return false })
	require.Zero(t, running.command.ProcessState.ExitCode(), running.stderr.String())
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}
