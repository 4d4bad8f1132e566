package main

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
)

func TestSomebodyWhoWaitsGetsNormalPriority(t *testing.T) {
	t.Parallel()
	// The file that sleeps keeps the node at work while the test looks.
	u := newUser(t, map[string]string{"Work/A.lean": "theorem easy : 1 = 1 := sorry\n"})
	u.env = append(u.env, "QEDMESH_YIELD=")
	u.write("Work/Waits.lean", "#eval IO.sleep 300000\nexample : True := sorry\n")
	waited := u.start("run", "--until-idle", "--workers", "2")
	waited.await(node.NoticeProved, 1)
	own, err := syscall.Getpriority(syscall.PRIO_PROCESS, waited.command.Process.Pid)
	require.NoError(t, err)
	compared := 0
	for _, child := range childrenOf(t, waited) {
		if priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, child); err == nil { // or it has just ended
			require.Equal(t, own, priority)
			compared++
		}
	}
	require.NotZero(t, compared)
	waited.interrupt()
}
