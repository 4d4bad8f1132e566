// Package git owns every call to the git program. No call prompts, runs a hook,
// or touches the user's working tree, index or branches, and several processes
// may use one clone at once.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// Repo is a directory that git runs in.
type Repo struct {
	Dir string

	env     []string // beyond the process's own
	trusted bool
	origin  string
	token   func() string
}

// Error is a git command that ran and failed.
type Error struct {
	Command string // such as "fetch"
	Status  int
	Message string // what git said, in one line, without credentials
}

func (e *Error) Error() string { return "git " + e.Command + ": " + e.Message }

// workflowRefusal is GitHub's answer to a token that may not change workflows,
// for a push that brings a fork upstream's changes to one.
const workflowRefusal = "to create or update workflow"

var denial = regexp.MustCompile(`Authentication failed|could not read Username|Permission (to \S+ )?denied|returned error: 40[13]|` + workflowRefusal)

// Denied reports whether a remote refused our credentials.
func (e *Error) Denied() bool { return denial.MatchString(e.Message) }

var absence = regexp.MustCompile(`(?i)repository ('.*' )?not found|does not appear to be a git repository|find remote ref|not our ref`)

// Transient reports whether a remote failed in a way that waiting may mend.
func (e *Error) Transient() bool {
	return slices.Contains([]string{"ls-remote", "fetch", "clone"}, e.Command) && !e.Denied() && !absence.MatchString(e.Message)
}

// Run runs git and returns its output without the last newline. A caller puts
// "--end-of-options" or "--" before any argument that it did not write itself.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	out, err := r.pipe(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Trusted returns a Repo in which git works even if another user owns it.
func (r Repo) Trusted() Repo {
	r.trusted = true
	return r
}

func (r Repo) with(env ...string) Repo {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r Repo) pipe(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	if counter := downloads.CounterOf(ctx); counter != nil { // in a partial clone, nearly any command may download
		tap, stop, err := tapPacks(counter)
		if err != nil {
			return nil, fmt.Errorf("count git's traffic: %w", err)
		}
		defer stop()
		r = r.with(tap)
	}
	settings := noHooks
	if r.trusted {
		settings = slices.Concat(noHooks, []string{"-c", "safe.directory=*"})
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
	cmd.Dir = r.Dir
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), redirectsGit), quiet, r.env, r.credentials())
	cmd.Stdin = bytes.NewReader(input)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// Without a terminal ssh cannot prompt. SIGTERM lets git remove its lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second

	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // an ssh control master may keep the pipes open
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("git %s: %w", args[0], ctx.Err())
	case exited:
		return stdout.Bytes(), &Error{Command: args[0], Status: exit.ExitCode(), Message: errorMessage(stderr.String(), exit)}
	case errors.Is(err, exec.ErrNotFound):
		return nil, fault.Usagef("git is not on PATH: install git and try again")
	default:
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
}

var noHooks = []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}

var quiet = []string{
	"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
	"GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1",
	// A transfer that has stalled for two minutes has failed.
	"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=120",
}

// redirectsGit spots the variables, set inside a hook for instance, that would
// aim git at another repository than Dir.
func redirectsGit(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
}

var (
	userinfo = regexp.MustCompile(`(https?://)[^/@\s]+@`)
	controls = regexp.MustCompile(`[\s\p{Cc}]+`)
)

// Redact removes the user name and password from every web URL in text.
func Redact(text string) string { return userinfo.ReplaceAllString(text, "$1") }

func errorMessage(stderr string, exit error) string {
	var kept []string
	for line := range strings.Lines(Redact(stderr)) {
		line = strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: ")
		line = strings.TrimSpace(controls.ReplaceAllString(line, " "))
		if line != "" && !strings.HasPrefix(line, "hint:") {
			kept = append(kept, line)
		}
	}
	if len(kept) == 0 {
		return exit.Error()
	}
	return strings.Join(kept[:min(len(kept), 4)], "; ")
}

// exitedWith reports whether err is git ending with that status.
func exitedWith(err error, status int) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.Status == status
}
