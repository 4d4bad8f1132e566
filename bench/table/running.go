package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"time"

	"github.com/prometheus/procfs"

	"github.com/qedmesh/qedmesh/crdt"
)

const loopback = "/ip4/127.0.0.1/tcp/0"

// running is a node in the background.
type running struct {
	user
	cmd    *exec.Cmd
	stderr bytes.Buffer
	ended  chan struct{}
}

// status is what `qedmesh status` prints.
type status struct {
	Running, Reading bool
	Members          []struct{}
	Digest           crdt.Hash
}

func (u user) start(ctx context.Context, args ...string) (*running, error) {
	r := &running{user: u, cmd: u.invoke(ctx, args...), ended: make(chan struct{})}
	r.cmd.Stderr = &r.stderr
	if err := r.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = r.cmd.Wait() // await reports an early end
		close(r.ended)
	}()
	return r, nil
}

func (r *running) stop() {
	_ = r.cmd.Cancel() // it may have ended already
	<-r.ended
}

// await returns once the node has read every file, and its status is as wanted.
func (r *running) await(ctx context.Context, wanted func(status) bool) error {
	const interval, patience = 250 * time.Millisecond, 5 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		select {
		case <-r.ended:
			return fmt.Errorf("%v ended early: %.2000s", r.cmd, r.stderr.Bytes())
		case <-time.After(interval):
		}
		if now, _, err := ask[status](ctx, r.user, "status"); err != nil || now.Running && !now.Reading && wanted(now) {
			return err
		}
	}
}

// used is what the node has cost so far.
func (r *running) used() (cost, error) {
	process, err := procfs.NewProc(r.cmd.Process.Pid)
	if err != nil {
		return cost{}, err
	}
	memory, err := process.NewStatus()
	return cost{cpu: cpuUnder(process.PID), memory: int64(memory.VmHWM)}, err
}

// shedMemory comes before a program whose memory counts: Linux starts a child's
// peak at that of its parent.
func shedMemory() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
