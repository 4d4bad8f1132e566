package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func TestWhatCannotBeReadIsNeverNoGoals(t *testing.T) {
	t.Parallel()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(easyGoals)
	require.NoError(t, err)
	u := newUser(t, map[string]string{"Work/Wide.lean": wide})
	u.run("goals").fails(2, "no goal could be read", "Work/Wide.lean", "UTF-16")

	elsewhere := userIn(t, t.TempDir())
	elsewhere.write("Easy.lean", easyGoals)
	require.NoError(t, os.RemoveAll(filepath.Join(u.dir, "Work")))
	require.NoError(t, os.Symlink(elsewhere.dir, filepath.Join(u.dir, "Work")))
	u.run("run", "--until-idle").fails(2, "no goal could be read", "Work: it is a link to")

	require.NoError(t, os.Remove(filepath.Join(u.dir, "Work")))
	u.write("Work/A.lean", "import Work.Missing\n"+easyGoals)
	unbuilt := u.run("run", "--until-idle")
	unbuilt.fails(2, "no goal could be read", "Work/A.lean: its imports do not build")
	require.NotContains(t, unbuilt.stdout, "nothing to prove")

	u.write("Work/A.lean", "")
	require.Contains(t, u.run("goals").must().stderr, "The project has no goals")
}

func TestAnEditToAnImportStopsGoalsShowingAsProved(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{
		"Work/Root.lean": "def limit := 3\n", "Work/Middle.lean": "import Work.Root\n",
		"Work/Leaf.lean": "import Work.Middle\ntheorem small : limit < 5 := sorry\n", "Work/Apart.lean": "theorem apart : 1 = 1 := sorry\n",
	})
	running := u.start("run")
	running.await(node.NoticeProved, 2)
	u.write("Work/Root.lean", "def limit := 9\n#eval IO.sleep 600000\n") // a build that outlasts the test
	goals := u.status().Goals
	require.Equal(t, [2]int{1, 1}, [2]int{goals[node.Proved], goals[node.Open]})

	u.run("pause").must() // so that goals does not wait for the build
	require.Contains(t, u.run("goals").must().stdout, "(its file or an import has changed")
	require.Equal(t, 1, running.interrupt().Proved)
}

func TestARunSaysWhomItReachedAndWhoProvedWhat(t *testing.T) {
	t.Parallel()
	founder := newUser(t, map[string]string{"Work/Easy.lean": easyGoals})
	member := founder.fork()
	local := []string{"--no-lan", "--listen", onLoopback, "--workers", "1"}
	founding := founder.start(append([]string{"run", "--agent-id", "ada", "--goal", "swap"}, local...)...)
	founding.await(node.NoticeProved, 1)
	rejoin := append([]string{"run", "--until-idle", "--agent-id", "bob", "--invite", founder.invite().Invite}, local...)

	together := member.start(rejoin...)
	summary := together.wait()
	require.Equal(t, []daemon.Prover{{Agent: "ada", Goals: 1}, {Agent: "bob", Self: true, Goals: 1}}, summary.Provers)
	require.Equal(t, 1, *summary.PeersReached)

	founding.interrupt()
	alone := member.run(rejoin...).must()
	require.Contains(t, alone.stderr, "no peer was reached")
	require.Contains(t, alone.stdout, "Proved 2 of 2 goals: 1 by this node, 1 by ada.\nNo peer was reached")
}

func TestAFailedGoalComesBackWithItsHelper(t *testing.T) {
	t.Parallel()
	const (
		above = "opaque f : Nat → Nat\ntheorem wrong (n m : Nat) : n ≤ m := sorry\ntheorem other (n : Nat) : f n ≤ n := sorry\n" +
			"def area (a b : Nat) := a * b\n"
		statement = " : ∃ a b, 1 < a ∧ 1 < b ∧ area a b = 300000000580000000019 := "
		helper    = "theorem helper" + statement + "⟨10000000019, 30000000001, by decide⟩\n"
		goal      = "theorem factors" + statement + "sorry\n"
	)
	u := newUser(t, map[string]string{"Work/A.lean": above + goal})
	run := func(args ...string) string {
		return u.run(append([]string{"run", "--until-idle", "--budget", "1500ms", "--workers", "1"}, args...)...).must().stdout
	}
	first := run()
	require.Contains(t, first, "failed   Work.A:other")
	require.Contains(t, first, "failed   Work.A:factors")
	require.NotContains(t, first+u.run("show", "other").must().stdout, "wrong, which", "a refuted lemma is not advised")

	require.Contains(t, run("--goal", "other"), "failed   Work.A:other")
	u.write("Work/A.lean", "def unrelated := 1\n"+above+helper+goal)
	last := run()
	require.Contains(t, last, "proved   Work.A:factors")
	require.Contains(t, last, "Skipped 1 goal (Work.A:other): an earlier run found no proof")
}

func TestStatusTellsOfCapsStrictGoalsUpstreamAndACrash(t *testing.T) {
	t.Parallel()
	upstream := newUser(t, map[string]string{
		"Work/A.lean":  "theorem easy : 1 + 1 = 2 := sorry\ntheorem guarded : 2 + 2 = 4 := sorry\n",
		"qedmesh.toml": "[leases]\nstrict = [\"*:guarded\"]\n",
	})
	u := upstream.fork()
	running := u.start("run", "--follow", "--workers", "1", "--max-disk", "7GB", "--max-daily", "off")
	running.await(node.NoticeProved, 1)
	told := u.run("status").must().stdout
	require.Regexp(t, `(?m)^caps .*max-disk=7GB`, told)
	require.NotContains(t, told, "max-daily")
	require.Regexp(t, `(?m)^strict +1 goal,`, told)
	require.Regexp(t, `(?m)^upstream .* at `+strings.TrimSpace(upstream.git("rev-parse", "--short=12", "HEAD"))+`$`, told)
	require.NotContains(t, told, "recovered")

	running.kill()
	require.Regexp(t, `(?m)^recovered +1 proof in `, u.run("status").must().stdout)
	running = u.start("run", "--workers", "1")
	require.Equal(t, 1, u.awaitStatus(func(status daemon.Status) bool { return status.Running && !status.Reading }).Recovered.Proofs)
	running.interrupt()
	require.Nil(t, u.status().Recovered)
}
