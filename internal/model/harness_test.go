package model

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/model/ledger"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

const (
	testKey = "hunter2-of-this-test"
	right   = "```lean\nexact right\n```"
)

// hole stands in for Lean, which the command's tests use for real. It knows one
// proof, mends one step, and takes any other `sorry` for a part.
type hole struct {
	brief   project.Brief
	offered []string
}

func newHole() *hole {
	return &hole{brief: project.Brief{Declaration: "goal", Before: "theorem goal : @P n := by\n  ", State: "n : Nat\n⊢ P n", MaySplit: true}}
}

func (h *hole) Brief(context.Context) (project.Brief, error) { return h.brief, nil }

func (h *hole) Offer(_ context.Context, source []byte, repair time.Duration) (node.Result, error) {
	text := string(source)
	h.offered = append(h.offered, text)
	switch {
	case text == "exact right":
		return node.Result{Kind: node.ResultProof, Source: source}, nil
	case strings.HasSuffix(text, "mendable") && repair > 0:
		return node.Result{Kind: node.ResultProof, Source: []byte(strings.Replace(text, "mendable", "omega", 1)), Repaired: true}, nil
	case strings.Contains(text, "sorry"):
		return node.Result{Kind: node.ResultSketch, Source: source, Errors: "open: ⊢ Q", Lesson: "parts are left"}, nil
	}
	return node.Result{Errors: "error: unknown tactic\n" + text, Lesson: "Lean refused " + text}, nil
}

// rig is a machine that holds nothing of the real one's: its PATH is one empty folder.
type rig struct {
	t       *testing.T
	host    Host
	bin     string
	counted int
}

func newRig(t *testing.T, env ...string) *rig {
	dir := t.TempDir()
	r := &rig{t: t, bin: t.TempDir()}
	r.host = Host{
		Env: append([]string{"PATH=" + r.bin, "HOME=" + dir}, env...), Ledger: dir, Scratch: filepath.Join(dir, "scratch"),
		Supervisor: &sandbox.Supervisor{}, Count: func(tokens int) { r.counted += tokens },
	}
	return r
}

func (r *rig) lane(spec string) *Lane {
	r.t.Helper()
	specs, err := Parse([]string{spec})
	require.NoError(r.t, err)
	lane, err := Open(specs[0], r.host)
	require.NoError(r.t, err)
	return lane
}

func attempt(t *testing.T, lane *Lane) (node.Result, error) {
	return lane.Attempt(t.Context(), Task{Hole: newHole(), Repair: time.Second})
}

func spent(t *testing.T, lane *Lane) ledger.Amount {
	t.Helper()
	amount, err := lane.account.Spent()
	require.NoError(t, err)
	return amount
}

// requireFault requires an outage that tells its cause, and no key.
func requireFault(t *testing.T, err error, fault route.Fault, phrase string) route.Error {
	t.Helper()
	var failed *route.Error
	require.ErrorAs(t, err, &failed)
	require.Equal(t, fault.String(), failed.Fault.String(), err)
	require.ErrorContains(t, err, phrase)
	require.NotContains(t, err.Error(), testKey)
	return *failed
}

type chatRequest struct {
	Messages            []struct{ Content string }
	Tools               []json.RawMessage
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
}

// standIn is a local server that gives its responses in turn, and then repeats the last.
type standIn struct {
	*httptest.Server
	mu       sync.Mutex
	requests []chatRequest
	bodies   []string
	keys     []string
}

func serve(t *testing.T, responses ...http.HandlerFunc) *standIn {
	s := &standIn{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request chatRequest
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &request) // a GET has none
		s.mu.Lock()
		respond := responses[min(len(s.requests), len(responses)-1)]
		s.requests, s.keys = append(s.requests, request), append(s.keys, r.Header.Get("Authorization"))
		s.bodies = append(s.bodies, string(body))
		s.mu.Unlock()
		respond(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *standIn) spec(options string) string { return "openai:small url=" + s.URL + " " + options }

func (s *standIn) prompt(call int) string { return s.requests[call].Messages[0].Content }

func responds(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func sends(message, finish string) http.HandlerFunc {
	return responds(http.StatusOK, `{"model": "small-0613", "usage": {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100},
		"choices": [{"message": `+message+`, "finish_reason": "`+finish+`"}]}`)
}

func says(text string) http.HandlerFunc { return sends(`{"content": `+inJSON(text)+`}`, "stop") }

func inJSON(text string) string {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return string(encoded)
}
