package main

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/githubtest"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
)

func TestASubmittingNodeWaitsOutAPauseAndAnOutage(t *testing.T) {
	t.Parallel()
	c := newCrew(t, unsorryFiles(nil), "first")
	u := c.users["first"]
	var requests atomic.Int32
	c.Intercept(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		requests.Add(1)
		if c.deal("down") {
			w.WriteHeader(http.StatusBadGateway)
		} else if c.deal("limit " + callOf(r)) {
			githubtest.RateLimit(w, time.Now().Add(time.Second))
		} else {
			serve(w)
		}
	})
	c.plan("down")
	u.run("run", "--submit", "--until-idle").fails(3, "502")

	u.run("pause").must()
	requests.Store(0)
	c.plan("down", "limit user")
	running := u.start("run", "--submit", "--follow-interval", "50ms")
	running.await(daemon.NoticePaused, 1)
	require.True(t, u.status().Paused)
	require.Zero(t, requests.Load())

	u.run("resume").must()
	running.await(node.NoticeWarning, 2)
	require.Regexp(t, "502.*trying again", running.seen(node.NoticeWarning)[0].Detail)
	require.Regexp(t, "rate limit.*trying again", running.seen(node.NoticeWarning)[1].Detail)
	u.run("goals").must()

	u.run("pause").must()
	u.run("submit").fails(3, "paused")
	running.interrupt()
}

func TestSubmitTrustsTheAnchorsOfTheNodeBesideIt(t *testing.T) {
	t.Parallel()
	site := startAnchor(newUser(t, map[string]string{"Work/A.lean": commutes("a", "sorry"), "qedmesh.toml": "[leases]\nstrict = ['*']\n"}))
	member := site.fork()
	member.start("run", "--invite", site.invitation()).await(node.NoticeProved, 1)
	require.Len(t, decode[outbox.Status](member.run("submit", "--json")).Pulls, 1)
}

func TestCommandsTrustTheAnchorsOfTheLastRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, unsorryFiles(nil))
	const unknown = "knows of no anchor"
	u.run("run", "--until-idle", "--anchor", strings.TrimSpace(u.fork().run("lease", "key").must().stdout)).must()
	require.NotContains(t, u.run("lease", "inspect", "g").stderr, unknown)
	u.run("run", "--until-idle").must()
	require.NotContains(t, u.run("lease", "inspect", "g").stderr, unknown)
	u.run("run", "--until-idle", "--anchor", "none").must()
	u.run("lease", "inspect", "g").fails(2, unknown)
}
