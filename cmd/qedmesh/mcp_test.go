package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/node"
)

// mcpClient is an agent on the Go SDK's client, with a `qedmesh mcp` of its own.
type mcpClient struct {
	t        testing.TB
	server   *exec.Cmd
	session  *sdk.ClientSession
	progress chan string
}

type toolArguments = map[string]any

func (u *user) connect(name string, flags ...string) *mcpClient {
	u.t.Helper()
	c := &mcpClient{t: u.t, server: u.program(append([]string{"mcp"}, flags...)...), progress: make(chan string, 1000)}
	client := sdk.NewClient(&sdk.Implementation{Name: name}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
			c.progress <- request.Params.Message
		},
	})
	var err error
	c.session, err = client.Connect(u.t.Context(), &sdk.CommandTransport{Command: c.server, TerminateDuration: giveUp}, nil)
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _ = c.session.Close() }) // it may have been killed
	return c
}

// says checks whether a tool's answer is an error, and that it holds each phrase. It returns the answer.
func (c *mcpClient) says(failed bool, tool string, arguments toolArguments, phrases ...string) string {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if !assert.NoError(c.t, err) {
		return ""
	}
	text := result.Content[0].(*sdk.TextContent).Text
	assert.Equal(c.t, failed, result.IsError, text)
	for _, phrase := range phrases {
		assert.Contains(c.t, text, phrase)
	}
	return text
}

func TestMCPClientsShareANodeThatTheyStart(t *testing.T) {
	t.Parallel()
	const slow = "have : ∀ a < 500, ∀ b < 500, ∀ c < 500, a + b + c < 1500 := by decide +kernel" // minutes
	u := newUser(t, map[string]string{"Work/Basic.lean": agentGoals})
	u.env = append(u.env, "QEDMESH_DATA="+filepath.Join(u.home, "node"), "QEDMESH_WORKERS=1")
	// A node that obeyed these would fail at once, since the project has no remote and there is no such model.
	agents := *u
	agents.env = slices.Concat(u.env, []string{"QEDMESH_SUBMIT=true", "QEDMESH_MODEL=none"})
	starts := func() int { return strings.Count(string(mustRead(t, u.home, "node/logs/node.log")), `"started"`) }

	ada, bob := agents.connect("ada"), agents.connect("bob")
	var both sync.WaitGroup
	both.Go(func() { ada.says(false, "take", toolArguments{"goal": "twice_eq"}, "⊢ twice n = 2 * n") })
	both.Go(func() {
		bob.says(false, "goals", toolArguments{"file": "Work"}, "open Work.Basic:hard Work/Basic.lean:")
	})
	both.Wait()
	bob.says(true, "take", toolArguments{"goal": "twice_eq"}, "taken by ada")
	bob.says(true, "drop", toolArguments{"goal": "twice_eq"}, "only that agent")
	bob.says(true, "try", toolArguments{"goal": "nowhere", "text": "rfl"}, "error: ")
	bob.says(true, "try", toolArguments{"goal": "term", "text": "rfl", "seconds": 1e30}, "seconds must be")
	bob.says(false, "search", toolArguments{"goal": "twice_eq", "words": "two_mul"}, "Nat.two_mul")

	bob.says(true, "try", toolArguments{"goal": "term", "text": slow + "\nexact f hp", "seconds": 0.02}, "Not closed: a limit")
	bob.says(true, "offer", toolArguments{"goal": "term", "text": slow + "\nexact f hp", "seconds": 0.02}, "undecided")
	bob.says(true, "prove", toolArguments{"goal": "hard", "seconds": 0.02}, "is not proved")

	// The one worker is free again only if cancelling reaches Lean.
	ctx, cancel := context.WithCancel(t.Context())
	long := &sdk.CallToolParams{Name: "prove", Arguments: toolArguments{"goal": "hard", "hint": slow, "seconds": 3600}}
	long.SetProgressToken("long")
	go func() {
		for line := range bob.progress {
			if strings.HasPrefix(line, "searching for a proof") {
				cancel()
				return
			}
		}
	}()
	_, err := bob.session.CallTool(ctx, long)
	require.ErrorIs(t, err, context.Canceled)
	bob.says(false, "prove", toolArguments{"goal": "wrong"}, "refuted: ", "n = 2")

	require.NoError(t, ada.session.Close())
	bob.says(false, "take", toolArguments{"goal": "twice_eq"})
	require.Equal(t, 1, starts(), "one node has served both, whichever started it")

	running := u.start(forAgentsOnly...)
	require.Eventually(t, func() bool { return starts() == 2 }, giveUp, pollEvery, "`run` takes that node's place")
	bob.says(false, "try", toolArguments{"goal": "twice_eq", "text": "simp [twice]; omega"}, "Closed")
	require.Contains(t, u.run("take", "twice_eq").stdout, "taken by bob")
	running.interrupt()

	bob.says(false, "offer", toolArguments{"goal": "twice_eq", "text": "simp [twice]; omega"}, "accept: proved")
	require.NoError(t, bob.server.Process.Kill())
	u.awaitStatus(func(s daemon.Status) bool { return !s.Running })
	require.Empty(t, u.git("status", "--porcelain"))
}

func TestMCPSaysWhyItHasNoNode(t *testing.T) {
	t.Parallel()
	userIn(t, t.TempDir()).connect("ada").says(true, "goals", toolArguments{}, "lakefile")
	u := newUser(t, map[string]string{"Work/Basic.lean": "", "qedmesh.toml": "not toml"})
	u.connect("ada").says(true, "goals", toolArguments{}, "the node failed", "qedmesh.toml")
}

func TestAnIndependentMCPClientProvesAGoalForTheMesh(t *testing.T) {
	t.Parallel()
	nodeJS := need.Program(t, "node")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	modules := filepath.Join(cmp.Or(os.Getenv("TEST_MCP_CLIENT"), filepath.Join(cache, "qedmesh/tools/mcp-client")), "node_modules")
	_, err = os.Stat(modules)
	need.That(t, "npm's MCP client, which scripts/mcp-client installs", err)

	const file = "Work/Basic.lean"
	first := newUser(t, map[string]string{file: agentGoals})
	second := first.fork()
	first.start(append(forAgentsOnly, "--listen", onLoopback)...)
	first.awaitStatus(func(s daemon.Status) bool { return s.Running })
	peer := second.start(append(forAgentsOnly, "--invite", first.invite().Invite)...)
	peer.await(node.NoticeJoined, 1)

	script, err := filepath.Abs("testdata/mcp_client.cjs")
	require.NoError(t, err)
	agent := first.command(append([]string{nodeJS, script, "hard", hardPart}, first.program("mcp").Args...)...)
	agent.Env = append(agent.Env, "NODE_PATH="+modules)
	first.finish(agent).must()
	require.Empty(t, first.git("status", "--porcelain"))

	second.awaitStatus(func(daemon.Status) bool {
		return decode[node.Story](second.run("show", "--json", "hard")).State == node.Proved
	})
	require.Contains(t, second.run("show", "hard").must().stdout, "npm-agent")

	// The peer's proof could hold words that are meant for an agent.
	require.Equal(t, "proved: Work.Basic:hard", second.connect("bob").says(false, "prove", toolArguments{"goal": "hard"}))
	second.connect("bob", "--peer-notes").says(false, "prove", toolArguments{"goal": "hard"}, "The proof:")

	require.Len(t, decode[applied](second.run("apply", "--json")).Filled, 1)
	require.Equal(t, strings.Count(agentGoals, "sorry")-1, strings.Count(second.read(file), "sorry"))
	second.lake("build").must()
}

func TestTheSkillHasItsHeader(t *testing.T) {
	t.Parallel()
	parts := strings.SplitN(userIn(t, t.TempDir()).run("mcp", "--skill").must().stdout, "---\n", 3)
	require.Len(t, parts, 3)
	require.Empty(t, parts[0])
	var header struct{ Name, Description string }
	require.NoError(t, yaml.Unmarshal([]byte(parts[1]), &header))
	require.Equal(t, "qedmesh", header.Name, "as its folder is called")
	require.NotEmpty(t, header.Description)
	require.LessOrEqual(t, len(header.Description), 1024)
}
