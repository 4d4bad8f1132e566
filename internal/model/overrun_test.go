package model

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/model/ledger"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

// goesOn ends only if it is killed.
const goesOn = "exec /bin/sleep 1000"

func claudeStreams(text, stop string) string {
	return `{"type": "stream_event", "event": {"type": "message_start", "message": {"model": "claude-large"}}}
{"type": "stream_event", "event": {"type": "content_block_delta", "delta": {"type": "text_delta", "text": ` + inJSON(text) + `}}}
{"type": "stream_event", "event": {"type": "message_delta", "delta": {"stop_reason": "` + stop + `"}}}
`
}

func codexUses(tool string) string {
	return prints(`{"type": "turn.started"}`+"\n"+`{"type": "item.started", "item": {"type": "`+tool+`"}}`) + goesOn
}

func TestAProgramIsStoppedBeforeItOverspends(t *testing.T) {
	for spec, body := range map[string]string{
		"claude":               prints(claudeStreams("Let me see", "max_tokens")+claudeStreams(right, "end_turn")) + goesOn,
		"codex":                codexUses("todo_list"),
		"codex:unseen":         "echo ' INFO codex_core::stream_events_utils: ToolCall: shell {}' >&2\n" + goesOn,
		"command:mine reply=9": "printf 'I have thought for long enough'\n" + prints(right) + goesOn,
	} {
		t.Run(spec, func(t *testing.T) {
			r := newRig(t)
			lane := r.lane(spec + " rounds=1")
			program := r.install(lane.spec.Command[0], body)
			found, err := attempt(t, lane)
			require.NoError(t, err)
			require.Equal(t, node.NoResult, found.Kind)
			require.Equal(t, lane.spec.fullCall(len(program.saw("stdin"))).Tokens, spent(t, lane).Tokens, "it reported no count")
		})
	}
}

func TestAProofBeforeTheCutIsKept(t *testing.T) {
	r := newRig(t)
	r.install("claude", prints(claudeStreams(right+"\nThis works bec", "max_tokens"))+goesOn)
	found, err := attempt(t, r.lane("claude"))
	require.NoError(t, err)
	require.Equal(t, []any{node.ResultProof, "claude/claude-large"}, []any{found.Kind, found.Engine})
}

func TestAProgramsWorstCallsStayWithinTheCap(t *testing.T) {
	const limit = 250_000
	for name, worst := range map[string]string{
		"codex":  `{"type": "item.completed", "item": {"type": "agent_message", "text": "wrong"}}` + "\n" + `{"type": "turn.completed", "usage": {"input_tokens": 12000, "output_tokens": 128000}}`,
		"gemini": `{"response": "wrong", "stats": {"models": {"large": {"tokens": {"total": 44000}}, "router": {"tokens": {"total": 44000}}}}}`,
	} {
		r := newRig(t)
		r.install(name, prints(worst))
		lane := r.lane(fmt.Sprint(name, " rounds=16 tokens=", limit))
		_, err := attempt(t, lane)
		requireFault(t, err, route.Quota, "no room")
		require.LessOrEqual(t, spent(t, lane).Tokens, limit, name)
	}
}

func TestAShorterPromptSetsAsideAProgramsWholeReply(t *testing.T) {
	r := newRig(t)
	r.install("mine", `[ -e "$0.once" ] && exit 9; : >"$0.once"`+"\n"+complains("prompt is too long"))
	lane := r.lane("command:mine")
	_, err := attempt(t, lane)
	requireFault(t, err, route.Unknown, "exit status 9")
	require.Greater(t, spent(t, lane).Tokens, lane.spec.Reply)
}

func TestCodexIsOutOnceItUsesAToolThatIsOff(t *testing.T) {
	r := newRig(t)
	r.install("codex", codexUses("command_execution"))
	lane := r.lane("codex")
	_, err := attempt(t, lane)
	requireFault(t, err, route.Breach, "command_execution")
	require.Greater(t, spent(t, lane).Tokens, codexReply)
}

func TestGeminisCutOffReplyIsATryAndNoOutage(t *testing.T) {
	r := newRig(t)
	r.install("gemini", prints(`{"response": "", "error": {"type": "INVALID_STREAM", "message": "Model response was truncated because it exceeded the token limit."}}`))
	found, err := attempt(t, r.lane("gemini rounds=1"))
	require.NoError(t, err)
	require.Contains(t, found.Lesson, "cut off at 32000")
}

func TestTheUsersVariablesDoNotLoosenAProgram(t *testing.T) {
	r := newRig(t, "GEMINI_SANDBOX=loose", "CLAUDE_CODE_EXTRA_BODY=loose", "CLAUDE_CODE_EFFORT_LEVEL=loose", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=loose")
	for name, options := range map[string]string{"claude": " effort=low", "gemini": ""} {
		program := r.install(name, prints(answers[name]))
		_, err := attempt(t, r.lane(name+options))
		require.NoError(t, err)
		require.NotContains(t, program.saw("env"), "=loose")
	}
}

func TestAProgramsAnswerMayHoldNoKindOfKey(t *testing.T) {
	r := newRig(t, "AWS_BEARER_TOKEN_BEDROCK="+testKey, "KEY_TTL=3600000")
	lane := r.lane("command:mine rounds=1 env=AWS_BEARER_TOKEN_BEDROCK env=KEY_TTL")
	for _, key := range []string{testKey, "sk-" + strings.Repeat("login", 5)} {
		r.install("mine", prints(`have k := "`+key+`"`))
		_, err := attempt(t, lane)
		requireFault(t, err, route.Breach, "held a key")
	}
	r.install("mine", prints("exact ⟨3600000, rfl⟩"))
	_, err := attempt(t, lane)
	require.NoError(t, err)
}

func TestALaneLooksAgainForWhatAnotherNodeGivesBack(t *testing.T) {
	midnight, limit := time.Now().Add(10*time.Hour), ledger.Amount{Calls: 2}
	rest := func(calls int) time.Duration {
		return requireFault(t, ledgerFailure(&ledger.Exhausted{Spent: ledger.Amount{Calls: calls}, Limit: limit, Until: midnight}), route.Quota, "").RetryAfter
	}
	require.Equal(t, 15*time.Minute, rest(1))
	require.Greater(t, rest(2), time.Hour)
}
