package model

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
)

func ollamaSays(message, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/chat" {
			http.NotFound(w, r)
			return
		}
		responds(200, `{"model": "small:7b", "done": true, "done_reason": "`+reason+`", "prompt_eval_count": 70, "eval_count": 30, "message": `+message+`}`)(w, r)
	}
}

func TestOllamaIsToldToCutNothing(t *testing.T) {
	r := newRig(t, "MY_KEY="+testKey)
	server := serve(t, ollamaSays(`{"content": "", "thinking": "Hm"}`, "length"), ollamaSays(`{"content": "", "thinking": `+inJSON(right)+`}`, "stop"))
	found, err := attempt(t, r.lane("ollama:small effort=none key-env=MY_KEY url="+server.URL))
	require.NoError(t, err)
	require.Equal(t, []any{node.ResultProof, "ollama/small:7b", 200}, []any{found.Kind, found.Engine, r.counted})
	require.Contains(t, server.prompt(1), "cut off for its length")
	require.Contains(t, server.bodies[0], `"think":false,"stream":false,"truncate":false,"shift":false,"options":{"num_ctx":24000,"num_predict":16000}`)
	require.Equal(t, "Bearer "+testKey, server.keys[0])
}

func TestOllamasRefusals(t *testing.T) {
	server := serve(t, responds(400, `{"error": "the input length exceeds the context length"}`))
	_, err := attempt(t, newRig(t).lane("ollama:small url="+server.URL))
	require.ErrorIs(t, err, route.ErrUnsuited)
	require.Contains(t, server.bodies[1], `"options":{"num_ctx":24000,"num_predict":1500}`, "a shorter prompt is tried, on the model as it is loaded")

	_, err = attempt(t, newRig(t).lane("ollama:small url="+serve(t, responds(404, `{"error": "model 'small' not found"}`)).URL))
	requireFault(t, err, route.Environment, "not found")
}
