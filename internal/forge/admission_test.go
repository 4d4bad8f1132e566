package forge_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/internal/testkit/gittest"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// admitting is a convention with unsorry's rules of admission. Each goal has a file of its own, and is the line "x: sorry" in it.
func admitting() forge.Convention {
	convention := titled()
	convention.GroupSize, convention.MaxQueued, convention.TurnedAway = 1, 2, []string{"over-quota"}
	convention.Caps = outbox.Caps{Open: 4, Runs: -1, Own: -1}
	convention.Describe = func(proofs []project.Proof) (forge.Proposal, error) {
		goal := string(proofs[0].Goal.Task)
		name := strings.TrimSuffix(goal, ":x") + "/m" + rand.Text()
		if strings.Contains(goal, outbox.SplitSuffix) {
			return forge.Proposal{Branch: "feature/" + name, Title: "split " + goal}, nil
		}
		return forge.Proposal{Branch: "feature/" + name, QueueBranch: "queued/" + name, Title: "prove " + goal}, nil
	}
	return convention
}

func withFiles(t *testing.T, names ...string) *githubtest.Server {
	files := map[string]string{}
	for _, name := range names {
		files[name] = "x: sorry\n"
	}
	return githubtest.New(t, files)
}

// member has a clone of upstream itself, and may push to it.
func member(t *testing.T, hub *githubtest.Server, user string) *contributor {
	clone, env := hub.Fork(user)
	hub.Share("upstream", user)
	gittest.Run(t, clone, "remote", "set-url", "origin", hub.URL+"/"+githubtest.Upstream+".git")
	return contribute(t, clone, env, admitting())
}

func TestProofsFromUpstreamItselfAreQueuedWithinTheAuthorsQuota(t *testing.T) {
	hub := withFiles(t, "a", "b", "c")
	c := member(t, hub, "first")
	hub.OpenPull("upstream", "prove another")
	for _, branch := range []string{"queued/e/agent-1", "queued/f/agent-1"} {
		gittest.Run(t, hub.Repo("upstream"), "branch", branch, "main")
	}
	c.prove("a:x", "b:x", "c:x")
	c.settle()
	pulls := hub.Pulls(githubtest.Open)[1:]
	require.Len(t, pulls, 2, "others' pull requests and branches do not count")
	require.Regexp(t, "^queued/a/", pulls[0].Branch)
	require.Contains(t, c.Status().Waiting[0].Reason, "cap of 2")

	hub.TurnAway(pulls[0].Number, "over-quota")
	c.settle()
	require.Len(t, hub.Pulls(""), 3, "nothing is opened for an hour")
	require.NotContains(t, hub.Branches("upstream"), pulls[0].Branch)
	c.now = c.now.Add(time.Hour)
	c.settle()
	again := hub.Pulls(githubtest.Open)[2]
	require.Equal(t, "prove a:x", again.Title, "the proof was not refused")
	require.NotEqual(t, pulls[0].Branch, again.Branch)
}

func TestSplitsThatNobodyMergesHoldUpNoProof(t *testing.T) {
	names := []string{"a"}
	for i := range 6 {
		names = append(names, fmt.Sprint(i, outbox.SplitSuffix))
	}
	hub := withFiles(t, names...)
	clone, env := hub.Fork("first")
	c := contribute(t, clone, env, admitting())
	for _, name := range names[1:] {
		c.prove(crdt.Task(name + ":x"))
	}
	c.settle()
	require.Len(t, hub.Pulls(githubtest.Open), 5)
	require.Contains(t, c.reports[0].Detail, "waits for a maintainer")
	require.Contains(t, c.Status().Waiting[0].Reason, "5 of our splits")

	c.prove("a:x")
	c.settle()
	require.Regexp(t, "^feature/a/", hub.Pulls(githubtest.Open)[5].Branch, "a fork has no queue")
	require.Equal(t, 1, c.Status().Waste.Total)
}
