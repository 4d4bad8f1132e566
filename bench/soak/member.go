//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
)

const (
	metricsAddress = "127.0.0.1:4711"
	// nodeTimeout bounds every wait for a node. It is long, since the machine may be loaded.
	nodeTimeout = 10 * time.Minute
)

// member is one node: its files, and its process while it has one.
type member struct {
	name, program, dir string
	host               host
	flags, env         []string
	proofs             *acknowledged
	events             chan string // kinds of event, for whoever is listening now

	mutex    sync.Mutex
	process  *os.Process
	ended    chan struct{}
	stopping bool
	crashes  []string // exits that the soak did not ask for, or with a failure
	warnings int
}

func newMember(program, dir string, h host, upstream string, proofs *acknowledged) *member {
	cache := must.Get(os.UserCacheDir())
	elan := cmp.Or(os.Getenv("ELAN_HOME"), filepath.Join(os.Getenv("HOME"), ".elan"))
	name, home := filepath.Base(dir), filepath.Join(dir, "home")
	m := &member{
		name: name, program: program, dir: dir, host: h, proofs: proofs, events: make(chan string),
		flags: []string{
			"--agent-id", name, "--listen", "/ip4/" + h.address + "/tcp/4710", "--no-lan", "--workers", "1", "--budget", "1s",
			"--follow", "--follow-interval", "15s",
		},
		env: slices.Concat(gitIdentity, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "XDG_CACHE_HOME=" + cache, "ELAN_HOME=" + elan,
			"UNSORRY_GOAL_LOCK_DIR=" + filepath.Join(home, "locks"), "QEDMESH_YIELD=false", "QEDMESH_METRICS=" + metricsAddress,
			"QEDMESH_REPO=" + filepath.Join(home, "clone"), "QEDMESH_DATA=" + filepath.Join(home, "data"),
		}),
	}
	must.Get(run(exec.Command("git", "clone", "-q", "file://"+upstream, filepath.Join(home, "clone"))))
	return m
}

func (m *member) command(args ...string) *exec.Cmd {
	command := m.host.command(slices.Concat([]string{m.program}, args, []string{"--json"})...)
	command.Env = m.env
	return command
}

// ask runs a command of the node's, and decodes what it prints.
func ask[Reply any](m *member, args ...string) (reply Reply, err error) {
	output, err := run(m.command(args...))
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal([]byte(output), &reply)
}

func (m *member) invite(ctx context.Context) (string, error) {
	for deadline := time.Now().Add(nodeTimeout); ; {
		reply, err := ask[struct{ Invite string }](m, "invite")
		if err == nil || m.pid() == 0 || time.Now().After(deadline) || !pause(ctx, time.Second) {
			return reply.Invite, err
		}
	}
}

func (m *member) start() {
	output := must.Get(os.OpenFile(filepath.Join(m.dir, "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	command := m.command(append([]string{"run"}, m.flags...)...)
	command.Stderr, command.SysProcAttr = output, &syscall.SysProcAttr{Setsid: true}
	stdout := must.Get(command.StdoutPipe())
	m.mutex.Lock()
	defer m.mutex.Unlock()
	must.Do(command.Start())
	m.process, m.ended, m.stopping = command.Process, make(chan struct{}), false
	go func() {
		defer output.Close()
		m.listen(stdout, output)
		err := command.Wait()
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if killed := command.ProcessState.ExitCode() < 0; !m.stopping || err != nil && !killed {
			m.crashes = append(m.crashes, fmt.Sprintf("%s ended at %s with %v", m.name, time.Now().Format(time.TimeOnly), command.ProcessState))
		}
		m.process = nil
		close(m.ended)
	}()
}

func (m *member) listen(stdout io.Reader, output io.Writer) {
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		fmt.Fprintln(output, time.Now().Format(time.TimeOnly), lines.Text())
		var event struct{ Event, Goal, Detail string }
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			log.Println(m.name, "printed what is no event:", lines.Text())
		}
		switch event.Event {
		case "proved":
			m.proofs.add(proof{event.Goal, m.name})
		case "warning":
			log.Println(m.name, "warns:", strings.TrimSpace(event.Goal+" "+event.Detail))
			m.mutex.Lock()
			m.warnings++
			m.mutex.Unlock()
		}
		select {
		case m.events <- event.Event:
		default:
		}
	}
}

// pid is zero while the node is down.
func (m *member) pid() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.process == nil {
		return 0
	}
	return m.process.Pid
}

// stop signals the node alone, and not its workers, and waits for its end.
func (m *member) stop(signal syscall.Signal) {
	m.mutex.Lock()
	process, ended := m.process, m.ended
	m.stopping = true
	m.mutex.Unlock()
	if process == nil {
		return
	}
	_ = process.Signal(signal) // it may just have ended
	select {
	case <-ended:
	case <-time.After(nodeTimeout):
		_ = process.Signal(syscall.SIGQUIT) // Go prints its goroutines and fails, which counts as a crash
		<-ended
	}
}
