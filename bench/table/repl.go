package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/qedmesh/qedmesh/bench/must"
)

// repl is a running leanprover-community/repl.
type repl struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

type replRequest struct {
	Command    string `json:"cmd,omitempty"`
	Path       string `json:"path,omitempty"`
	Env        *int   `json:"env,omitempty"`
	Tactic     string `json:"tactic,omitempty"`
	ProofState *int   `json:"proofState,omitempty"`
}

type replReply struct {
	Env         *int
	Messages    []struct{ Severity, Data string }
	Sorries     []struct{ ProofState *int }
	ProofStatus string
	Message     string // the request was refused
}

// startREPL starts one in a Lake project, or in none.
func (b *bench) startREPL(ctx context.Context, project string) *repl {
	cmd := b.command(ctx, b.scratch, b.repl)
	if project != "" {
		cmd = b.command(ctx, project, b.lean.Bin("lake"), "env", b.repl)
	}
	return runREPL(cmd)
}

func runREPL(cmd *exec.Cmd) *repl {
	r := &repl{cmd, must.Get(cmd.StdinPipe()), json.NewDecoder(must.Get(cmd.StdoutPipe()))}
	must.Do(cmd.Start())
	return r
}

func (r *repl) send(request replRequest) (reply replReply) {
	must.Get(fmt.Fprintf(r.input, "%s\n\n", must.Get(json.Marshal(request))))
	must.Do(r.replies.Decode(&reply))
	return reply
}

// load elaborates text, and returns the environment after it. Without one before, it starts with the imports.
func (r *repl) load(before *int, text string) *int {
	reply := r.send(replRequest{Command: text + "\n", Env: before})
	for _, message := range reply.Messages {
		if message.Severity == "error" || strings.Contains(message.Data, "sorry") {
			must.Failf("%s", message.Data)
		}
	}
	if reply.Env == nil {
		must.Failf("%s", reply.Message)
	}
	return reply.Env
}

// check is how a REPL's users accept a proof: no error, and no sorry among its axioms.
func (r *repl) check(env *int, proof string) { r.load(env, proof+"\n#print axioms target") }

func (r *repl) close() {
	_ = r.input.Close()
	_ = r.cmd.Wait()
}
