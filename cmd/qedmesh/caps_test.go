package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/renameio/v2"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/doctor"
)

// writeAtHome replaces a file in the user's home, which also stands for /sys.
func (u *user) writeAtHome(path, text string) {
	u.t.Helper()
	path = filepath.Join(u.home, path)
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u.t, renameio.WriteFile(path, []byte(text), 0o600))
}

const (
	userConfig  = "config/qedmesh/config.toml"
	thermometer = "class/thermal/thermal_zone0/temp"
)

var oneEasyGoal = map[string]string{"Work/A.lean": "theorem easy (n : Nat) : n + 0 = n := by sorry\n"}

func TestCapsHoldANodeAndChangeWhileItRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t, oneEasyGoal)
	reasons := func() string { return strings.Join(u.status().Reasons, "\n") }
	u.writeAtHome(thermometer, "91000\n")
	u.writeAtHome(userConfig, "yield = false\n")
	running := u.start("run")
	running.await(daemon.NoticePaused, 1)
	u.awaitStatus(func(s daemon.Status) bool { return s.Running && s.Paused && len(s.Goals) > 0 }) // it has started
	require.Contains(t, reasons(), "temperature is 91 °C and max-temp is 80 °C")

	u.run("goals").must() // with what it knows, since Lean cannot read the project now

	u.run("pause", "--for", "1h").must()
	require.Contains(t, reasons(), "paused by `qedmesh pause`, until")
	u.writeAtHome(userConfig, "yield = false\nmax-temp = 'off'\n")
	require.NotContains(t, u.run("pause", "--json").must().stdout, "too hot")
	require.Empty(t, running.seen(node.NoticeAttempt))

	u.run("resume").must()
	running.await(node.NoticeProved, 1)
	cost := u.status().PerProof
	require.Positive(t, cost.CPUSeconds)
	require.Nil(t, cost.Joules, "this machine has no meter")

	u.writeAtHome(userConfig, "\nmax-temp = 'warm'\n")
	running.await(daemon.NoticePaused, 2)
	require.Contains(t, running.seen(daemon.NoticePaused)[1].Detail, "line 2: max-temp")
	require.Equal(t, 1, running.interrupt().Proved)
	u.run("run").fails(2, "line 2", `"80C"`)
}

func TestPausedAttemptEndsOnInterrupt(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/A.lean": "theorem hard : ∀ a b : Fin 3000, (a.val * b.val) % 9999991 ≠ 9999990 := by sorry\n"})
	u.writeAtHome(thermometer, "91000\n") // a default cap, which a run that is waited for ignores
	running := u.start("run", "--until-idle", "--yield=false", "--budget", "1h")
	u.awaitStatus(func(s daemon.Status) bool { return s.Running && len(s.Working) > 0 })
	u.run("pause").must()
	require.Zero(t, running.interrupt().SetAside)
}

func TestDailyTrafficCapTakesANodeOffline(t *testing.T) {
	t.Parallel()
	founder := newUser(t, map[string]string{"Work/A.lean": "\n"})
	founder.start("run", "--listen", onLoopback, "--yield=false")
	founder.awaitStatus(func(s daemon.Status) bool { return s.Running })
	invite := strings.Fields(founder.run("invite").must().stdout)[0]

	guest := founder.fork()
	joined := guest.start("run", "--invite", invite, "--listen", onLoopback, "--max-daily", "200B", "--yield=false")
	joined.await(daemon.NoticePaused, 1)
	status := guest.awaitStatus(func(s daemon.Status) bool { return s.Peers == 0 })
	require.Contains(t, status.Reasons[0], "max-daily")
}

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

func TestDoctorOnSensorsAndTheProjectsToolchain(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.write("sys/class/thermal/thermal_zone0/type", "x86_pkg_temp\n")
	u.write("sys/class/thermal/thermal_zone0/temp", "60000\n")
	u.env = append(u.env, "HOST_SYS="+u.dir+"/sys")
	hot := u.run("doctor", "--max-temp", "50")
	require.Equal(t, 1, hot.status, hot.stdout+hot.stderr)
	require.Contains(t, hot.stdout, "A node may not run now.")
	require.Contains(t, u.run("doctor", "--json").must().stdout, `{"may_run":true,"reasons":[],`)

	u.write("lean-toolchain", "leanprover/lean4:v4.0.0")
	said := u.run("doctor", "--json")
	require.Equal(t, 2, said.status)
	var report doctor.Report
	require.NoError(t, json.Unmarshal([]byte(said.stdout), &report))
	require.False(t, report.MayRun)
	require.Len(t, report.Reasons, 1)
	require.Contains(t, report.Reasons[0], "asks for leanprover/lean4:v4.0.0")
}
