package model

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// script is a stand-in program, which writes down how it was called.
type script struct {
	t    *testing.T
	path string
}

func (r *rig) install(name, body string) script {
	const record = `#!/bin/sh
printf '[%s]' "$@" >"$0.args"; /usr/bin/env >"$0.env"; /bin/cat >"$0.stdin"
{ pwd; /bin/cat ./* .gemini/* 2>/dev/null; } >"$0.folder"
`
	path := filepath.Join(r.bin, name)
	require.NoError(r.t, os.WriteFile(path, []byte(record+body+"\n"), 0o700))
	return script{r.t, path}
}

func (s script) saw(what string) string {
	text, err := os.ReadFile(s.path + "." + what)
	require.NoError(s.t, err)
	return string(text)
}

func prints(text string) string { return "/bin/cat <<'END'\n" + text + "\nEND\n" }

func complains(text string) string { return "exec >&2\n" + prints(text) + "exit 1" }

var answers = map[string]string{
	"claude": `{"type": "system", "subtype": "init"}
` + claudeStreams("wrong", "end_turn") + `{"type": "result", "subtype": "success", "is_error": false, "stop_reason": "end_turn", "result": ` + inJSON(right) + `, "modelUsage": {` +
		`"claude-small": {"inputTokens": 300, "outputTokens": 200, "costUSD": 0.001},` +
		`"claude-large[1m]": {"inputTokens": 10, "outputTokens": 90, "cacheReadInputTokens": 300, "cacheCreationInputTokens": 100, "costUSD": 0.02}}}`,
	"codex": `{"type": "thread.started", "thread_id": "1"}
{"type": "error", "message": "Reconnecting... 1/5"}
{"type": "item.completed", "item": {"id": "item_0", "type": "reasoning", "text": "wrong"}}
{"type": "item.completed", "item": {"id": "item_1", "type": "agent_message", "text": ` + inJSON(right) + `}}
{"type": "turn.completed", "usage": {"input_tokens": 900, "cached_input_tokens": 800, "output_tokens": 100}}`,
	"gemini": "Loaded cached credentials.\n" + `{
  "response": ` + inJSON(right) + `,
  "stats": {"models": {
    "gemini-large": {"tokens": {"total": 400}, "roles": {"main": {"totalRequests": 1}}},
    "gemini-small": {"tokens": {"total": 600}, "roles": {"utility_router": {}}}}}
}`,
}

func TestEachProgramRunsWithoutToolsInAScratchFolder(t *testing.T) {
	for name, c := range map[string]struct {
		spec, engine, key string
		args              []string
	}{
		"claude": {"claude:opus effort=high", "claude/claude-large-1m", "ANTHROPIC_API_KEY", []string{
			"[-p]", "[--tools][]", "[--strict-mcp-config]", "[--setting-sources][]", "[--model][opus]", "[--effort][high]"}},
		"codex": {"codex effort=high", "codex/default", "CODEX_API_KEY", []string{
			"[exec][--json][--sandbox][read-only]", "[--ignore-user-config]", "[-c][features.shell_tool=false]", "[features.hooks=false]",
			`[model_provider="qedmesh"]`, "request_max_retries=0,stream_max_retries=0}]", `[model_reasoning_effort="high"][-]`}},
		"gemini": {"gemini", "gemini/gemini-large", "GEMINI_API_KEY", []string{
			"[--approval-mode][default][--policy][no-tools.toml][--extensions][none][--allowed-mcp-server-names][none]"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "ANTHROPIC_API_KEY="+testKey, "CODEX_API_KEY="+testKey, "GEMINI_API_KEY="+testKey, "OPENAI_API_KEY="+testKey, "GH_TOKEN="+testKey)
			program := r.install(name, prints(answers[name]))
			found, err := attempt(t, r.lane(c.spec))
			require.NoError(t, err)
			require.Equal(t, []any{node.ResultProof, c.engine, 1000}, []any{found.Kind, found.Engine, r.counted})
			for _, arg := range c.args {
				require.Contains(t, program.saw("args"), arg)
			}
			require.Contains(t, program.saw("env"), c.key)
			require.Equal(t, 1, strings.Count(program.saw("env"), testKey), "it gets its own key, and no other")

			folder, content, _ := strings.Cut(program.saw("folder"), "\n")
			require.Equal(t, "scratch", filepath.Base(filepath.Dir(folder)))
			require.NoDirExists(t, folder)
			if name != "gemini" {
				require.Empty(t, content)
				return
			}
			settings, denied := strings.CutPrefix(content, denyAll)
			require.True(t, denied && json.Valid([]byte(settings)), content)
			require.Contains(t, settings, `"maxOutputTokens": 32000`)
			require.Contains(t, program.saw("stdin"), `\@P`)
		})
	}
}

func TestACommandGetsItsArgumentsAndTheVariablesNamedForIt(t *testing.T) {
	r := newRig(t, "MINE=1", "OPENAI_API_KEY="+testKey)
	program := r.install("my prøver", prints("exact right"))
	t.Chdir(r.bin)
	require.NoError(t, os.WriteFile("weights", nil, 0o600))
	lane := r.lane("command:'./my prøver' --top=3 weights 'a b' env=MINE name=prover-7b")
	found, err := attempt(t, lane)
	require.NoError(t, err)
	require.Equal(t, "command/prover-7b", found.Engine)
	require.Equal(t, "[--top=3]["+filepath.Join(r.bin, "weights")+"][a b]", program.saw("args"))
	require.Contains(t, program.saw("env"), "MINE=1")
	require.NotContains(t, program.saw("env"), testKey)
	require.Positive(t, spent(t, lane).Tokens, "an estimate counts against the cap")
	require.Zero(t, r.counted, "and is not reported as measured")
}

func TestAProgramsFailuresAreOutages(t *testing.T) {
	claudeSays := func(text string) string {
		return prints(`{"type": "result", "subtype": "success", "is_error": true, "result": ` + inJSON(text) + `}`)
	}
	codexSays := func(text string) string {
		return prints(`{"type": "turn.started"}`+"\n"+`{"type": "turn.failed", "error": {"message": `+inJSON(text)+`}}`) + "exit 1"
	}
	for _, c := range []struct {
		spec, body string
		fault      route.Fault
		phrase     string
	}{
		{"claude", claudeSays("You've hit your session limit · resets 5:30pm"), route.Quota, "resets 5:30pm"},
		{"claude", claudeSays("Not logged in · Please run /login") + "exit 1", route.Environment, "/login"},
		{"claude", prints(`{"type": "result", "is_error": true, "api_error_status": 529, "result": "Busy"}`), route.Transport, "Busy"},
		{"claude", prints(`{"type": "result", "subtype": "error_during_execution", "errors": ["it broke"]}`), route.Unknown, "it broke"},
		{"claude", complains("error: unknown option '--tools'"), route.Environment, "--tools"},
		{"claude", prints("Invalid API key " + testKey), route.Environment, "Invalid API key [key]"},
		{"codex", codexSays("You've hit your usage limit."), route.Quota, "usage limit"},
		{"codex", codexSays("exceeded retry limit, last status: 429"), route.Quota, "429"},
		{"codex", codexSays("Your access token could not be refreshed. Please log out and sign in again."), route.Environment, "sign in"},
		{"codex", codexSays("We're currently experiencing high demand, which may cause temporary errors."), route.Transport, "high demand"},
		{"codex", prints(`{"type": "turn.started"}`), route.Unknown, "did not finish"},
		{"gemini", complains(`{"error": {"type": "Error", "message": "Please set an Auth method", "code": 41}}`), route.Environment, "Auth method"},
		{"gemini", complains("Error when talking to the API\n    at f (x.js:503:1)\n" + `{"error": {"message": "No", "code": 429}}`), route.Quota, "429"},
		{"gemini", prints(`{"response": ""}`), route.Transport, "nothing"},
		{"command:mine", prints(right) + "exit 7", route.Unknown, "exit status 7"},
		{"command:mine", "echo 'out of memory' >&2", route.Unknown, "out of memory"},
		{"command:mine", prints(`{"error": {"message": "Rate limit reached"}}`), route.Quota, "Rate limit"},
		{"command:mine", "exit 0", route.Transport, "nothing"},
	} {
		t.Run(c.spec+" "+c.phrase, func(t *testing.T) {
			r := newRig(t, "ANTHROPIC_API_KEY="+testKey)
			r.install(strings.TrimPrefix(c.spec, "command:"), c.body)
			_, err := attempt(t, r.lane(c.spec))
			requireFault(t, err, c.fault, c.phrase)
		})
	}
}

func TestAProofIsNeverTakenForAnError(t *testing.T) {
	for _, proof := range []string{"exact ⟨429, 401, rfl⟩", "simp [quota, login, timeout, rate_limit, status, context_length]", "exact .error 429"} {
		require.NoError(t, reply{text: proof}.flaw(false), proof)
	}
	require.Equal(t, 90*time.Second, requireFault(t, recognize("Rate limit reached. Please try again in 1m30s."), route.Quota, "").RetryAfter)
}

func TestAMissingProgramIsAnOutageUntilItIsInstalled(t *testing.T) {
	r := newRig(t)
	lane := r.lane("claude")
	_, err := attempt(t, lane)
	requireFault(t, err, route.Environment, "not on PATH")
	require.Zero(t, spent(t, lane))
	_, err = lane.Check(t.Context())
	require.ErrorContains(t, err, "not on PATH")

	program := r.install("claude", prints("9.9.9"))
	found, err := lane.Check(t.Context())
	require.NoError(t, err)
	require.Contains(t, found, "9.9.9")
	require.Equal(t, "[--version]", program.saw("args"))

	program = r.install("mine", "")
	_, err = r.lane("command:mine").Check(t.Context())
	require.NoError(t, err)
	require.NoFileExists(t, program.path+".args")
}

func TestAProgramThatHangsIsKilledWithItsChildren(t *testing.T) {
	r := newRig(t)
	program := r.install("mine", `echo 'half a rep'; /bin/sleep 1000 >"$0.pipe" & wait`)
	require.NoError(t, syscall.Mkfifo(program.path+".pipe", 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := r.lane("command:mine").Attempt(ctx, Task{Hole: newHole()})
		ended <- err
	}()
	child, err := os.Open(program.path + ".pipe") // opens once the child has
	require.NoError(t, err)
	defer child.Close()
	cancel()
	_, err = io.ReadAll(child) // and ends once it is gone
	require.NoError(t, err)
	require.ErrorIs(t, <-ended, context.Canceled)

	_, err = attempt(t, r.lane("command:mine timeout=50ms"))
	requireFault(t, err, route.Unknown, "raise timeout=")
	require.Empty(t, r.host.Supervisor.Groups())
}

func FuzzProgramOutput(f *testing.F) {
	for _, output := range answers {
		f.Add([]byte(output), []byte(`{"error": {"code": 41}}`))
	}
	f.Fuzz(func(t *testing.T, stdout, stderr []byte) {
		for _, program := range []dialect{claude, codex, gemini} {
			if said, complaint := program.read(sandbox.Output{Stdout: stdout, Stderr: stderr}); said == nil {
				require.Empty(t, complaint)
			}
		}
	})
}
