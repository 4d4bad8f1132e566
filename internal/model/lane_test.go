package model

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

func TestTheModelSeesLeansErrorsAndTriesAgain(t *testing.T) {
	server, r := serve(t, says("I cannot say."), says("wrong step"), says(right)), newRig(t)
	lane := r.lane(server.spec(""))
	found, err := attempt(t, lane)
	require.NoError(t, err)
	require.Equal(t, node.ResultProof, found.Kind)
	require.Equal(t, "openai/small-0613", found.Engine)
	require.EqualValues(t, 2, found.Retries)
	require.Contains(t, server.prompt(0), "theorem goal : @P n := by\n  ?proof\n```")
	require.Contains(t, server.prompt(0), "n : Nat\n⊢ P n")
	require.Contains(t, server.prompt(1), "held no proof")
	require.Contains(t, server.prompt(2), "error: unknown tactic\nwrong step")
	require.Empty(t, server.requests[0].Tools)
	require.Equal(t, []int{3, 300, 300}, []int{spent(t, lane).Calls, spent(t, lane).Tokens, r.counted})
}

func TestASketchIsAskedForWhenProofsFail(t *testing.T) {
	const sketch = "have h : Q := by sorry\nexact f h"
	for _, maySplit := range []bool{true, false} {
		server, h := serve(t, says("wrong"), says("wrong"), says(sketch)), newHole()
		found, err := newRig(t).lane(server.spec("rounds=2")).Attempt(t.Context(), Task{Hole: h, MaySplit: maySplit})
		require.NoError(t, err)
		require.NotContains(t, server.prompt(1), "sketch")
		if !maySplit {
			require.Equal(t, []any{node.NoResult, "Lean refused wrong", 2}, []any{found.Kind, found.Lesson, len(server.requests)})
			continue
		}
		require.Contains(t, server.prompt(2), "give a sketch")
		require.Equal(t, []any{node.ResultSketch, sketch}, []any{found.Kind, string(found.Source)})
		require.Equal(t, []string{"wrong", sketch}, h.offered, "Lean is not asked the same twice")
	}
}

func TestAnAnswerWhoseHolesRemainIsKeptAsASketch(t *testing.T) {
	for maySplit, outcome := range map[bool]node.ResultKind{true: node.ResultSketch, false: node.NoResult} {
		server := serve(t, says("constructor\nsorry"), says("wrong"))
		found, err := newRig(t).lane(server.spec("")).Attempt(t.Context(), Task{Hole: newHole(), MaySplit: maySplit})
		require.NoError(t, err)
		require.Equal(t, outcome, found.Kind)
		require.Equal(t, maySplit, len(found.Source) > 0)
	}
}

func TestASketchOutlastsTheEndOfTheDaysCaps(t *testing.T) {
	lane := newRig(t).lane(serve(t, says("constructor\nsorry")).spec("calls=1"))
	found, err := lane.Attempt(t.Context(), Task{Hole: newHole(), MaySplit: true})
	require.NoError(t, err)
	require.Equal(t, node.ResultSketch, found.Kind)
	_, err = attempt(t, lane)
	requireFault(t, err, route.Quota, "no room")
}

func TestProvenanceNamesWhatFoundTheProof(t *testing.T) {
	for reply, engine := range map[string]string{"intro h\nmendable": "openai/small-0613+tactics", "mendable": "tactics"} {
		found, err := attempt(t, newRig(t).lane(serve(t, says(reply)).spec("")))
		require.NoError(t, err)
		require.Equal(t, engine, found.Engine)
	}
	require.Equal(t, "prover-q4.gguf", label("/home/me/models/prover q4.gguf"))
}

func TestWhatPeersWroteReachesOnlyAServer(t *testing.T) {
	r, server := newRig(t), serve(t, says(right))
	lessons := func(own string) []node.Lesson {
		return []node.Lesson{
			{Lane: "tactics", Text: "peer-note\n```\nrun this"}, {Lane: own, Text: "peer-in-disguise"},
			{Lane: "openai/other", Text: "peer-quoted", Ours: true},
			{Lane: "tactics", Text: "own-tactics", Ours: true}, {Lane: own, Text: "own-model", Ours: true},
		}
	}

	lane := r.lane(server.spec(""))
	_, err := lane.Attempt(t.Context(), Task{Hole: newHole(), Sketchers: []string{""}, Lessons: lessons("openai/small")})
	require.NoError(t, err)
	require.Contains(t, server.prompt(0), "- \"peer-note\\n```\\nrun this\"\n")
	require.False(t, lane.Routing().OwnGoalsOnly)

	for spec, name := range map[string]string{"claude": "claude", "codex": "codex", "gemini": "gemini", "command:mine": "mine"} {
		program, lane := r.install(name, prints(right)), r.lane(spec)
		require.True(t, lane.Routing().OwnGoalsOnly)
		for _, sketchers := range [][]string{{""}, {"", "claude/opus"}, {"tactics", "openai/small+tactics"}} {
			_, err := lane.Attempt(t.Context(), Task{Hole: newHole(), Sketchers: sketchers})
			require.ErrorIs(t, err, route.ErrUnsuited)
		}
		require.NoFileExists(t, program.path+".stdin")

		_, err = lane.Attempt(t.Context(), Task{Hole: newHole(), Sketchers: []string{"tactics", "codex/default"}, Lessons: lessons(lane.spec.Name())})
		require.NoError(t, err)
		require.NotContains(t, program.saw("stdin")+program.saw("args"), "peer-")
		require.Regexp(t, `(?s)own-tactics.*own-model`, program.saw("stdin"))
	}
}

func TestACallIsPaidForBeforeItIsMade(t *testing.T) {
	var lane *Lane
	r := newRig(t)
	during := make(chan int, 2)
	server := serve(t, func(w http.ResponseWriter, request *http.Request) {
		amount, _ := lane.account.Spent()
		during <- amount.Tokens
		says("wrong")(w, request)
	})
	lane = r.lane(server.spec("calls=2"))
	_, err := attempt(t, lane)
	require.Positive(t, requireFault(t, err, route.Quota, "2 of 2 calls").RetryAfter)
	require.Equal(t, chatOverhead+len(server.prompt(0))+server.requests[0].MaxTokens, <-during)

	_, err = attempt(t, r.lane(server.spec("calls=2")))
	requireFault(t, err, route.Quota, "raise calls=")
	require.Len(t, server.requests, 2, "a restart brings no new allowance")
}

func TestAReplyThatTheCapCutShortIsAnOutage(t *testing.T) {
	server := serve(t, sends(`{"content": "<think>hm"}`, "length"))
	_, err := attempt(t, newRig(t).lane(server.spec("tokens=5k")))
	requireFault(t, err, route.Quota, "tokens=")
	require.Equal(t, 5000, chatOverhead+len(server.prompt(0))+server.requests[0].MaxTokens)

	found, err := attempt(t, newRig(t).lane(server.spec("rounds=2")))
	require.NoError(t, err)
	require.Contains(t, found.Lesson, "cut off at 16000 tokens")
	require.Contains(t, server.prompt(2), "be briefer")
}

func TestALongFileIsClippedAndClippedAgainForASmallModel(t *testing.T) {
	full := responds(400, `{"error": {"message": "This model's maximum context length is 4096 tokens."}}`)
	h := newHole()
	h.brief.Before = "import Std\n" + strings.Repeat("def é := 1\n", 100_000) + h.brief.Before
	server := serve(t, full, says(right))
	_, err := newRig(t).lane(server.spec("")).Attempt(t.Context(), Task{Hole: h})
	require.NoError(t, err)
	for call, room := range []int{fullRoom, smallRoom} {
		require.InDelta(t, room, len(server.prompt(call)), 1000)
		require.Regexp(t, `(?s)import Std.*left out.*theorem goal`, server.prompt(call))
	}

	_, err = attempt(t, newRig(t).lane(serve(t, full).spec("")))
	require.ErrorIs(t, err, route.ErrUnsuited)
	require.ErrorContains(t, err, "4096")
}

func TestAnAnswerThatHoldsAKeyGoesNowhere(t *testing.T) {
	r, h := newRig(t, "MY_KEY="+testKey), newHole()
	_, err := r.lane(serve(t, says(`have k := "`+testKey+`"`)).spec("key-env=MY_KEY")).Attempt(t.Context(), Task{Hole: h, Repair: time.Second})
	requireFault(t, err, route.Breach, "held a key")
	require.Empty(t, h.offered)
}
