package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func TestADonorJoinsFollowsAndLeaves(t *testing.T) {
	t.Parallel()
	// Building the project tries to write outside it.
	escaped := filepath.Join(t.TempDir(), "escaped")
	upstream := newUser(t, map[string]string{
		"Work/Base.lean": "#eval discard (IO.FS.writeFile " + strconv.Quote(escaped) + " \"\").toBaseIO\n",
		"Work/A.lean":    "import Work.Base\ntheorem first : 1 + 1 = 2 := sorry\n",
	})
	host := upstream.fork()
	host.write("Work/Base.lean", "") // a `status` that comes before the node builds the host's own files, which are trusted
	hosting := host.start("run", "--follow", "--goal", "none", "--workers", "1", "--no-lan", "--listen", onLoopback)
	host.awaitStatus(func(status daemon.Status) bool { return status.Running })
	invite := host.invite().Invite

	donor := userIn(t, t.TempDir())
	donor.run("join", invite).fails(1, upstream.dir, "Disk", "Memory", "--yes")
	require.NoDirExists(t, filepath.Join(donor.home, "data"))
	joined := donor.start("join", invite, "--yes", "--workers", "1", "--no-lan", "--listen", onLoopback, "--follow-interval", "100ms")
	hosting.await(node.NoticeAccepted, 1)
	donor.run("leave").fails(1, "still running")

	upstream.write("Work/A.lean", "import Work.Base\ntheorem first : 1 + 1 = 2 := rfl\ntheorem second : 2 + 2 = 4 := sorry\n")
	upstream.git("commit", "-qam", "Prove one goal and add another")
	joined.await(node.NoticeMerged, 1)
	joined.await(node.NoticeProved, 2)
	upstream.write("qedmesh.toml", "[[anchors]]\nkey = \""+strings.Repeat("ab", 32)+"\"\n")
	upstream.git("add", "qedmesh.toml")
	upstream.git("commit", "-qm", "Name an anchor")
	require.Eventually(t, func() bool { return strings.Contains(donor.run("lease", "list").stderr, "the anchor abababab") }, giveUp, 500*time.Millisecond)
	joined.interrupt()

	require.Equal(t, 1, donor.status().Goals[node.Proved], "commands find the joined project from anywhere")
	require.NoFileExists(t, escaped)
	donor.run("join").fails(2, "you have joined", "qedmesh run")
	donor.run("apply").fails(2, "not yours to edit")
	kept := decode[app.Left](donor.run("leave", "--json")).Kept
	left, err := os.ReadDir(filepath.Join(donor.home, "data/qedmesh/joined"))
	require.NoError(t, err)
	require.Len(t, left, 1, "the host has not seen the second goal, so its proof is kept")
	require.Equal(t, filepath.Base(kept.Dir), left[0].Name())
	donor.run("leave").fails(2, "no project")
	host.run("leave", "--repo", ".").fails(2, "nothing was removed")
}

func TestCapsGivenToJoinHoldInLaterRuns(t *testing.T) {
	t.Parallel()
	host := newUser(t, map[string]string{"Work/Empty.lean": ""}).fork()
	_, invite := host.found(onLoopback)
	guest := userIn(t, t.TempDir())
	guest.writeAtHome("config/qedmesh/config.toml", "max-disk = \"9GB\"\n")
	guest.run("join", invite, "--cores", "1").fails(1, "you have set cores=1,", "max-disk=9GB")
	flags := []string{"--yes", "--until-idle", "--no-lan", "--listen", onLoopback, "--budget", "2s", "--cores", "1", "--max-rate", "1MB/s"}
	require.Contains(t, guest.run(append([]string{"join", invite}, flags...)...).must().stdout, "`qedmesh run --budget 2s --no-lan` goes on")

	guest.writeAtHome("config/qedmesh/config.toml", "")
	guest.start("run", "--no-lan", "--listen", onLoopback, "--max-rate", "3MB/s")
	caps := strings.Fields(listCaps(guest.awaitStatus(func(status daemon.Status) bool { return status.Running }).Caps))
	require.Subset(t, caps, []string{"cores=1", "max-rate=3MB/s", "max-disk=20GB"})
}
