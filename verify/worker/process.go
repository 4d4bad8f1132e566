package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

const (
	maxLine     = 256 << 20
	maxStderr   = 2 << 10
	replyPrefix = "qedmesh "
	// A cancelled request has this long to stop. Tactics do, and the worker stays
	// warm; compiled loops and big numbers do not.
	graceCPU, graceWall = time.Second, 3 * time.Second
)

// ErrDied means that a worker ended without answering. Whatever its exit status
// was, that decides nothing.
var ErrDied = errors.New("the Lean worker ended without an answer")

// LeanError is a failure that the worker itself reported.
type LeanError struct{ Message string }

func (e *LeanError) Error() string { return e.Message }

type request struct {
	ID   int `json:"id"`
	Op   Op  `json:"op"`
	Body any `json:"body"`
}

type reply struct {
	ID    int             `json:"id"`
	OK    json.RawMessage `json:"ok"`
	Error string          `json:"error"`
}

// process is one Lean process, which answers one request at a time.
type process struct {
	*sandbox.Process
	input   *os.File
	replies chan reply // closed when the output ends
	stderr  sandbox.Tail
	lastID  int
	// importing is what its imports took. Waiting that long for a request to stop is cheaper than starting another.
	importing sandbox.Limits
}

func startProcess(supervisor *sandbox.Supervisor, command sandbox.Command) (*process, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("start a Lean worker: %w", err)
	}
	defer func() { _ = stdin.Close() }()
	command.Stdin = stdin
	p := &process{input: input, replies: make(chan reply, 1), stderr: sandbox.Tail{Limit: maxStderr}}
	output, stdout := io.Pipe()
	p.Process, err = supervisor.Start(command, stdout, &p.stderr)
	if err != nil {
		_ = input.Close()
		return nil, err
	}
	go p.readReplies(output)
	go func() {
		<-p.Done()
		_, _ = input.Close(), stdout.Close()
	}()
	return p, nil
}

// readReplies sends each reply line of the output to p.replies, and ignores whatever else the process prints.
func (p *process) readReplies(output io.ReadCloser) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		var r reply
		if body, ok := bytes.CutPrefix(lines.Bytes(), []byte(replyPrefix)); ok && json.Unmarshal(body, &r) == nil {
			select {
			case p.replies <- r:
			default: // nobody asked
			}
		}
	}
	_ = output.Close()
	p.Kill()
	close(p.replies)
}

func (p *process) alive() bool {
	select {
	case <-p.Done():
		return false
	default:
		return true
	}
}

// call sends a request and decodes its answer into result. After a limit or the
// context's end, result holds whatever the worker answered on being cancelled.
func (p *process) call(ctx context.Context, op Op, body, result any, limits sandbox.Limits) error {
	p.lastID++
	line, err := json.Marshal(request{ID: p.lastID, Op: op, Body: body})
	if err != nil {
		return fmt.Errorf("encode the request %s: %w", op, err)
	}
	var answer reply
	sent, answered := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = p.input.Write(append(line, '\n')) // on failure the output ends too
		close(sent)
		answer = <-p.replies
	}()

	stopped := p.Watch(ctx, limits, answered)
	if stopped != nil {
		p.interrupt(ctx, stopped, limits.Memory, sent, answered)
	}
	<-answered
	switch {
	case answer.ID != p.lastID:
		p.Kill()
		err = p.exitError()
	case answer.OK == nil:
		err = &LeanError{answer.Error}
	default:
		err = json.Unmarshal(answer.OK, result)
		if err != nil {
			err = fmt.Errorf("decode the answer to %s: %w", op, err)
		}
	}
	if stopped != nil {
		return stopped
	}
	return err
}

// interrupt asks the running request to stop, and kills the process if it will not.
func (p *process) interrupt(ctx context.Context, cause error, memory uint64, sent, answered <-chan struct{}) {
	if !errors.Is(cause, sandbox.ErrMemory) {
		if ctx.Err() != nil {
			// This wait is by the real clock, so that a suspended node can shut down.
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), graceCPU)
			defer cancel()
		}
		asked := make(chan struct{})
		go func() {
			defer close(asked)
			<-sent
			_, _ = p.input.WriteString("cancel\n")
			<-answered
		}()
		if p.Watch(ctx, sandbox.Limits{CPU: max(graceCPU, p.importing.CPU), Wall: max(graceWall, p.importing.Wall), Memory: memory}, asked) == nil {
			return
		}
	}
	p.Kill()
}

func (p *process) exitError() error {
	status := "exit status 0"
	if err := p.Wait(); errors.Is(err, sandbox.ErrLimit) {
		return err
	} else if err != nil {
		status = err.Error()
	}
	if said := strings.TrimSpace(string(p.stderr.Bytes())); said != "" {
		status += ": " + said
	}
	return fmt.Errorf("%w (%s)", ErrDied, status)
}
