package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	procs "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

const (
	easyGoals = "theorem swap (a b : Nat) : a + b = b + a := by\r\n  sorry\r\n\r\n" +
		"theorem café (xs : List Nat) : xs ++ [] = xs := sorry\r\n"
	undecidedGoal = "opaque secret : Prop\ntheorem hard : secret := by\n  sorry\n"
)

func TestFromHolesToABuildThatPasses(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Easy.lean": easyGoals, "Work/Hard.lean": undecidedGoal, "Work/Broken.lean": "import Missing\ntheorem lost : True := sorry\n"})

	first := u.start("run", "--until-idle", "--budget", "2s", "--agent-id", "solo")
	summary := first.wait()
	require.Equal(t, [2]int{3, 2}, [2]int{summary.Goals, summary.Proved})
	require.Len(t, first.seen(node.NoticeAttempt), 3)
	require.Len(t, first.seen(node.NoticeFailed), 1)
	require.Contains(t, fmt.Sprint(first.seen(node.NoticeWarning)), "Work/Broken.lean")
	require.Empty(t, u.git("status", "--porcelain"), "run leaves the working tree alone")

	again := u.start("run", "--until-idle", "--budget", "2s")
	repeated := again.wait()
	require.Equal(t, []daemon.Skipped{{Reason: node.FailedEarlier, Goals: 1, First: []crdt.Task{"Work.Hard:hard"}}}, repeated.Skipped)
	require.Equal(t, "Work/Broken.lean", repeated.Problems[0].File)
	summary.Lanes, repeated.Lanes, repeated.Skipped = nil, nil, nil // they tell of one run's attempts
	require.Equal(t, summary, repeated)
	require.Empty(t, again.seen(node.NoticeAttempt), "a restart repeats no finished work")

	goals := decode[[]node.Listing](u.run("goals", "--json"))
	require.Len(t, goals, 3)
	require.Equal(t, node.Listing{
		ID: "Work.Hard:hard", State: node.Open, Shard: goals[0].Shard, File: "Work/Hard.lean", Line: 3, Column: 3, EndColumn: 8, Statement: "secret",
		Tried: []node.Tried{{Lane: node.Tactics, Budget: 2 * time.Second, Lesson: "`secret` is `opaque`, so no proof can unfold it"}},
	}, goals[0])
	require.Equal(t, "solo", u.status().Agent)
	require.Contains(t, u.run("show", "Work.Easy:swap").must().stdout, "solo proved")

	require.Contains(t, u.run("apply", "--diff").must().stdout, "-  sorry")
	require.Empty(t, u.git("status", "--porcelain"), "--diff only prints")

	// The user rewrites one statement, whose proof must then be passed over.
	u.write("Work/Easy.lean", strings.Replace(easyGoals, "xs ++ [] = xs", "[] ++ xs = xs", 1))
	applied := u.run("apply").must()
	require.Contains(t, applied.stderr, "left out Work.Easy:café")
	text := u.read("Work/Easy.lean")
	require.Equal(t, 1, strings.Count(text, "sorry"))
	require.Equal(t, strings.Count(text, "\n"), strings.Count(text, "\r\n"))
	u.lake("build", "Work.Easy").must()
}

func TestARunningNode(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Easy.lean": easyGoals})
	running := u.start("run", "--goal", "*:swap", "--goal", "Work.New:*")
	running.await(node.NoticeProved, 1)

	u.run("run", "--until-idle").fails(2, "in use", "--data")

	u.write("Work/New.lean", "theorem fresh : 6 * 7 = 42 := sorry\n")
	running.await(node.NoticeProved, 2)
	require.Equal(t, crdt.Task("Work.New:fresh"), running.seen(node.NoticeProved)[1].Goal, "it notices an uncommitted file")
	status := u.status()
	require.True(t, status.Running)
	require.Equal(t, [2]int{2, 1}, [2]int{status.Goals[node.Proved], status.Goals[node.Open]})

	// An edit above the holes makes the node doubt its proofs, but apply need not wait for it.
	u.write("Work/New.lean", "-- A note.\n"+u.read("Work/New.lean"))
	require.Len(t, decode[applied](u.run("apply", "--diff", "--json")).Filled, 2)
	u.awaitStatus(func(s daemon.Status) bool { return s.Goals[node.Proved] == 2 })

	workers := childrenOf(t, running)
	require.NotEmpty(t, workers)
	summary := running.interrupt()
	require.Len(t, summary.Lanes, 1)
	require.Equal(t, 2, summary.Lanes[0].Proofs)
	require.Equal(t, daemon.Summary{Goals: 2, Proved: 2, Digest: status.Digest, Lanes: summary.Lanes}, summary)
	for _, pid := range workers {
		require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, "Ctrl-C leaves no process behind")
	}
	require.Equal(t, 2, u.status().Goals[node.Proved], "and keeps the results")
}

func childrenOf(t *testing.T, parent *process) []int {
	t.Helper()
	children, err := (&procs.Process{Pid: int32(parent.command.Process.Pid)}).Children()
	require.NoError(t, err)
	var pids []int
	for _, child := range children {
		pids = append(pids, int(child.Pid))
	}
	return pids
}

func TestBadInputGetsOneClearMessage(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Easy.lean": easyGoals})
	u.run("solve").fails(2, `no command "solve"`)
	u.run("run", "--no-such-flag").fails(2, "no-such-flag", "--help")
	u.run("run", "extra").fails(2, "takes no argument")
	u.run("run", "--budget", "10").fails(2, "--budget", "unit")
	u.run("run", "--workers", "0").fails(2, "--workers")
	u.run("run", "--goal", "[").fails(2, "--goal")
	u.run("run", "--until-idle", "--goal", "swop").fails(2, "no goal matches --goal")
	u.run("goals", "--shards", "-3").fails(2, "--shards")
	u.run("run", "--agent-id", "two words").fails(2, "agent id")
	u.run("run", "--invite", "qedmesh1-mangled").fails(2, "invite")
	u.run("goals", "--repo", t.TempDir()).fails(2, "lakefile")

	u.write("lean-toolchain", "leanprover/lean4:v4.1.0\n")
	u.run("run", "--until-idle").fails(2, "4.1.0")

	u.env = append(u.env, "XDG_CACHE_HOME="+t.TempDir(), "ELAN_HOME="+t.TempDir(), "PATH=/usr/bin:/bin")
	u.run("run", "--until-idle").fails(2, "Lean")
}

func TestAMovedProjectIsToldWhereItsProofsAre(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Easy.lean": easyGoals})
	before := u.status()
	require.NoError(t, os.Rename(u.dir, u.dir+" moved"))
	u.dir += " moved"
	require.Contains(t, u.run("lease", "key").must().stderr, "--data "+strconv.Quote(before.Data))
	require.Equal(t, before.Key.String()+"\n", u.run("lease", "key", "--data", before.Data, "--repo", u.dir).must().stdout)
}

func TestADataDirectoryFromANewerVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"data/node.json": `{"version": 99}`})
	u.run("status", "--data", "data").fails(2, "newer qedmesh")
	u.run("invite", "--data", "data", "remove", "somebody").fails(2, "newer qedmesh")
	require.Empty(t, u.git("status", "--porcelain"))
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Easy.lean": easyGoals})
	data := t.TempDir()
	need.That(t, "root, to mount a small disk", u.command("mount", "-t", "tmpfs", "-o", "size="+strconv.Itoa(os.Getpagesize()), "tmpfs", data).Run())
	defer func() { require.NoError(t, syscall.Unmount(data, 0)) }()
	u.run("run", "--until-idle", "--data", data).fails(3, "the disk is full")
}

func TestANodeThatStartsPausedSaysSo(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Easy.lean": easyGoals})
	lean, err := toolchain.Find(u.dir)
	require.NoError(t, err)
	// With an empty cache the workers must be compiled, which the pause suspends.
	u.env = append(u.env, "XDG_CACHE_HOME="+t.TempDir(), "PATH="+filepath.Dir(lean.Bin("lean"))+":"+os.Getenv("PATH"))
	u.run("pause").must()
	starting := u.start("run")
	starting.await(daemon.NoticePaused, 1)

	status := u.status()
	require.True(t, status.Paused)
	require.Contains(t, strings.Join(status.Reasons, "; "), "starting")
	u.run("goals").fails(3, "paused")
}

func TestDemo(t *testing.T) {
	t.Parallel()
	demo := userIn(t, t.TempDir()).start("demo")
	summary := demo.wait()
	require.GreaterOrEqual(t, summary.Goals, 30)
	require.Equal(t, summary.Goals, summary.Proved)
}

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
