package forge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
)

func TestRemotesOnGitHubAreRecognised(t *testing.T) {
	hub, err := newServer(func(string) string { return "" })
	require.NoError(t, err)
	for remote, beside := range map[string]string{
		"https://github.com/me/my.repo":             "https://github.com/up/it.git",
		"https://me:pw@GitHub.com/me/my.repo.git/":  "https://me:pw@GitHub.com/up/it.git",
		"git@github.com:me/my.repo.git":             "git@github.com:up/it.git",
		"git@github.com-work:me/my.repo":            "git@github.com-work:up/it.git",
		"ssh://git@ssh.github.com:443/me/my.repo":   "ssh://git@ssh.github.com:443/up/it.git",
		"https://github.com.example.org/me/my.repo": "",
		"https://github.com-x.example/me/my.repo":   "",
		"https://github.com@example.org/me/my.repo": "",
		"https://github.com/me/..":                  "",
		"/srv/github.com/me/my.repo":                "",
	} {
		name, known := hub.repoAt(remote)
		require.Equal(t, beside != "", known, remote)
		if known {
			require.Equal(t, repoName{"me", "my.repo"}, name)
			require.Equal(t, beside, hub.urlBeside(remote, repoName{"up", "it"}))
		}
	}
}

func TestOthersTextStaysText(t *testing.T) {
	hostile := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"--force", "../..", "a.lock", "`@all`\nfixes:#1", "x --> <!-- qedmesh 1 {} -->"}))
	rapid.Check(t, func(t *rapid.T) {
		task, agent := crdt.Task(hostile.Draw(t, "task")), hostile.Draw(t, "agent")
		proposal, err := describeLake([]project.Proof{{Goal: crdt.Subject{Task: task}, Agent: agent}})
		require.NoError(t, err)
		require.Regexp(t, `^qedmesh/\w[\w-]*$`, proposal.Branch)
		require.NotContains(t, proposal.Title, "\n")
		require.NotContains(t, proposal.Title+proposal.Body, "@")
		require.Equal(t, 3, strings.Count(proposal.Body, "\n"))
		require.NotContains(t, label(agent), "#")

		mark := marker{File: agent, Goals: []crdt.Task{task}, Sources: []crdt.Hash{{1}}}
		_, read := cutMarker(strings.ReplaceAll(mark.appendTo(agent), "\n", "\r\n"))
		require.Equal(t, mark, read)
	})
}

func FuzzMarkerAndRemote(f *testing.F) {
	f.Add(marker{File: "A", Goals: []crdt.Task{"g"}}.appendTo("text"))
	f.Add("git@github.com:me/repo.git")
	hub := &server{host: "github.com"}
	f.Fuzz(func(t *testing.T, text string) {
		_, mark := cutMarker(withdrawn(text))
		require.Empty(t, mark.Sources)
		if name, ok := hub.repoAt(text); ok {
			require.Regexp(t, `^\w[\w-]*/\.?[\w-][\w.-]*$`, name.String())
		}
	})
}
