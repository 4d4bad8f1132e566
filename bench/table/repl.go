package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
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
func (b *bench) startREPL(ctx context.Context, project string) (*repl, error) {
	cmd := b.command(ctx, b.scratch, b.repl)
	if project != "" {
		cmd = b.command(ctx, project, b.lean.Bin("lake"), "env", b.repl)
	}
	return runREPL(cmd)
}

func runREPL(cmd *exec.Cmd) (*repl, error) {
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	return &repl{cmd, input, json.NewDecoder(output)}, errors.Join(inErr, outErr, cmd.Start())
}

func (r *repl) send(request replRequest) (reply replReply, err error) {
	line, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	if _, err := fmt.Fprintf(r.input, "%s\n\n", line); err != nil {
		return reply, err
	}
	return reply, r.replies.Decode(&reply)
}

// load elaborates text, and returns the environment after it. Without one before, it starts with the imports.
func (r *repl) load(before *int, text string) (*int, error) {
	reply, err := r.send(replRequest{Command: text + "\n", Env: before})
	for _, message := range reply.Messages {
		if message.Severity == "error" || strings.Contains(message.Data, "sorry") {
			err = errors.Join(err, errors.New(message.Data))
		}
	}
	if err == nil && reply.Env == nil {
		err = errors.New(reply.Message)
	}
	return reply.Env, err
}

// check is how a REPL's users accept a proof: no error, and no sorry among its axioms.
func (r *repl) check(env *int, proof string) error {
	_, err := r.load(env, proof+"\n#print axioms target")
	return err
}

func (r *repl) close() {
	_ = r.input.Close()
	_ = r.cmd.Wait()
}
