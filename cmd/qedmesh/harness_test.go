package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/toolchain"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// asProgram makes the test binary act as qedmesh, so that tests run the real main.
const asProgram = "TEST_AS_QEDMESH"

// giveUp turns a hang into a failure. No test relies on it to pass.
const giveUp = 5 * time.Minute

// pollEvery is how often a test asks about a change that no event announces.
const pollEvery = 300 * time.Millisecond

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	// Otherwise a test that pauses its node could suspend the one compile that all wait for.
	lean, err := toolchain.Pin{Name: toolchain.Default}.Find()
	if err == nil {
		_, err = worker.Build(context.Background(), &sandbox.Supervisor{}, lean, nil)
	}
	if err == nil {
		// A user with a HOME of their own would not find a Lean that is in ours.
		err = os.Setenv("PATH", filepath.Dir(lean.Bin("lean"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(m.Run())
}

// user is somebody with a project, and a home of their own. Only the cache of
// Lean and its workers is shared with other users.
type user struct {
	t     testing.TB
	dir   string        // where commands run
	home  string        // holds config/ and data/
	env   []string      // later entries win
	wrap  []string      // a command to run qedmesh under, such as ip netns exec
	limit time.Duration // on each command, if longer than giveUp
}

// newUser makes a git repository of a Lake project with the given Lean files,
// which make up the library "Work" unless they bring a lakefile.
func newUser(t testing.TB, files map[string]string) *user {
	t.Helper()
	u := userIn(t, filepath.Join(t.TempDir(), "my projèct"))
	if files["lakefile.toml"] == "" && files["lakefile.lean"] == "" {
		u.write("lakefile.toml", "name = \"work\"\ndefaultTargets = [\"Work\"]\n\n[[lean_lib]]\nname = \"Work\"\nglobs = [\"Work.+\"]\n")
	}
	u.write("lean-toolchain", "leanprover/lean4:v"+toolchain.Default+"\n")
	u.write(".gitignore", ".lake/\nlake-manifest.json\n")
	for path, text := range files {
		u.write(path, text)
	}
	u.git("init", "-q", "-b", "main")
	u.git("add", ".")
	u.git("commit", "-q", "-m", "Add goals")
	return u
}

// userIn returns a user who works in dir.
func userIn(t testing.TB, dir string) *user {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o700))
	home := t.TempDir()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	foreign := func(entry string) bool {
		return slices.ContainsFunc([]string{"QEDMESH_", "UNSORRY_", "GH_", "GITHUB_", "GIT_"}, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	}
	return &user{t: t, dir: dir, home: home, env: append(slices.DeleteFunc(os.Environ(), foreign),
		asProgram+"=1",
		"XDG_CACHE_HOME="+cache,
		"XDG_CONFIG_HOME="+filepath.Join(home, "config"),
		"XDG_DATA_HOME="+filepath.Join(home, "data"),
		"UNSORRY_GOAL_LOCK_DIR="+filepath.Join(home, "locks"),
		"HOST_SYS="+home,      // no sensors
		"QEDMESH_YIELD=false", // or other tests would starve its workers
		"GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	)}
}

// during returns the same user, for a subtest.
func (u *user) during(t *testing.T) *user {
	same := *u
	same.t = t
	return &same
}

// fork returns another user, with a clone of this one's repository.
func (u *user) fork() *user {
	u.t.Helper()
	other := userIn(u.t, filepath.Join(u.t.TempDir(), "fork"))
	other.git("clone", "-q", u.dir, ".")
	return other
}

func (u *user) write(path, text string) {
	u.t.Helper()
	path = filepath.Join(u.dir, path)
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u.t, os.WriteFile(path, []byte(text), 0o600))
}

func (u *user) read(path string) string { return string(mustRead(u.t, u.dir, path)) }

func (u *user) command(words ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), max(u.limit, giveUp))
	u.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env, command.WaitDelay = u.dir, u.env, time.Second
	return command
}

func (u *user) program(args ...string) *exec.Cmd {
	u.t.Helper()
	self, err := os.Executable()
	require.NoError(u.t, err)
	return u.command(slices.Concat(u.wrap, []string{self}, args)...)
}

func (u *user) git(args ...string) string {
	u.t.Helper()
	return u.finish(u.command(append([]string{"git"}, args...)...)).must().stdout
}

// lake runs plain Lake, as the user would.
func (u *user) lake(args ...string) result {
	u.t.Helper()
	lean, err := toolchain.Find(u.dir)
	require.NoError(u.t, err)
	command := u.command(append([]string{lean.Bin("lake")}, args...)...)
	command.Env = lean.Env()
	return u.finish(command)
}

// result is how a command ended.
type result struct {
	t              testing.TB
	stdout, stderr string
	status         int
}

// run runs qedmesh to its end.
func (u *user) run(args ...string) result {
	u.t.Helper()
	return u.finish(u.program(args...))
}

func (u *user) finish(command *exec.Cmd) result {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(u.t, err)
	}
	return result{u.t, stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// must requires that the command succeeded.
func (r result) must() result {
	r.t.Helper()
	require.Zero(r.t, r.status, "stdout:\n%s\nstderr:\n%s", r.stdout, r.stderr)
	return r
}

// fails requires the exit status, and one message that holds each phrase.
func (r result) fails(status int, phrases ...string) {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "stdout:\n%s\nstderr:\n%s", r.stdout, r.stderr)
	require.Equal(r.t, 1, strings.Count("\n"+r.stderr, "\nqedmesh: "), r.stderr)
	for _, phrase := range phrases {
		require.Contains(r.t, r.stderr, phrase)
	}
}

// decode reads the JSON that a successful command printed.
func decode[T any](r result) (value T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.must().stdout), &value), r.stdout)
	return value
}

func (u *user) status() daemon.Status {
	u.t.Helper()
	return decode[daemon.Status](u.run("status", "--json"))
}

// awaitStatus runs `status` until it is as wanted, for changes that no event announces.
func (u *user) awaitStatus(wanted func(daemon.Status) bool) daemon.Status {
	u.t.Helper()
	return u.poll(u.status, pollEvery, wanted)
}

func (u *user) poll(read func() daemon.Status, interval time.Duration, wanted func(daemon.Status) bool) daemon.Status {
	u.t.Helper()
	for deadline, tick := time.Now().Add(giveUp), time.Tick(interval); ; <-tick {
		status := read()
		if wanted(status) {
			return status
		}
		require.True(u.t, time.Now().Before(deadline), "the status stayed %+v\nmesh: %+v", status, status.Mesh)
	}
}

// event is a line of `run --json`.
type event struct {
	node.Notice
	daemon.Summary
}

// process is a qedmesh that prints events, running in the background.
type process struct {
	t       testing.TB
	command *exec.Cmd
	stderr  bytes.Buffer

	changed *sync.Cond // guards the rest
	events  []event
	ended   bool
}

// start starts a command such as run, with --json. The test's end kills it.
func (u *user) start(args ...string) *process {
	u.t.Helper()
	p := &process{t: u.t, command: u.program(append(args, "--json")...), changed: sync.NewCond(&sync.Mutex{})}
	p.command.Stderr = &p.stderr
	stdout, err := p.command.StdoutPipe()
	require.NoError(u.t, err)
	require.NoError(u.t, p.command.Start())
	go func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			var heard event
			if err := json.Unmarshal(lines.Bytes(), &heard); err != nil {
				u.t.Errorf("not an event: %s", lines.Text())
			}
			p.update(func() { p.events = append(p.events, heard) })
		}
		_ = p.command.Wait() // the status is read from ProcessState
		p.update(func() { p.ended = true })
	}()
	u.t.Cleanup(p.kill)
	return p
}

func (p *process) update(change func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	change()
	p.changed.Broadcast()
}

// until waits for the events so far to satisfy done, and reports whether they
// did before the process ended.
func (p *process) until(done func([]event) bool) bool {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	for !done(p.events) && !p.ended {
		p.changed.Wait()
	}
	return done(p.events)
}

// await waits for n events of a kind.
func (p *process) await(kind node.NoticeKind, n int) {
	p.t.Helper()
	if !p.until(func(events []event) bool { return len(ofKind(events, kind)) >= n }) {
		require.FailNow(p.t, "the process ended early", "wanted %d %q events\nevents: %v\nstderr: %s", n, kind, p.events, &p.stderr)
	}
}

// seen returns the events of a kind so far.
func (p *process) seen(kind node.NoticeKind) []event {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	return ofKind(p.events, kind)
}

func ofKind(events []event, kind node.NoticeKind) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.Event != kind })
}

// wait requires that the process ends well, and returns its summary.
func (p *process) wait() daemon.Summary {
	p.t.Helper()
	p.until(func([]event) bool { return false })
	require.Zero(p.t, p.command.ProcessState.ExitCode(), "events: %v\nstderr: %s", p.events, &p.stderr)
	last := p.events[len(p.events)-1]
	require.EqualValues(p.t, "summary", last.Event)
	return last.Summary
}

// interrupt presses Ctrl-C, and waits.
func (p *process) interrupt() daemon.Summary {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(syscall.SIGINT))
	return p.wait()
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have ended already
	p.until(func([]event) bool { return false })
}

func mustRead(t testing.TB, path ...string) []byte {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}
