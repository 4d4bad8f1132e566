package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"runtime/debug"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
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

func (u user) start(ctx context.Context, args ...string) *running {
	r := &running{user: u, cmd: u.invoke(ctx, args...), ended: make(chan struct{})}
	r.cmd.Stderr = &r.stderr
	must.Do(r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // await reports an early end
		close(r.ended)
	}()
	return r
}

func (r *running) stop() {
	_ = r.cmd.Cancel() // it may have ended already
	<-r.ended
}

// await returns once the node has read every file, and its status is as wanted.
func (r *running) await(ctx context.Context, wanted func(status) bool) {
	const interval, timeout = 250 * time.Millisecond, 5 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		select {
		case <-r.ended:
			must.Failf("%v ended early: %.2000s", r.cmd, r.stderr.Bytes())
		case <-time.After(interval):
		}
		if now, _ := ask[status](ctx, r.user, "status"); now.Running && !now.Reading && wanted(now) {
			return
		}
	}
}

// resetPeakMemory lowers this process's peak to what it now needs. Linux starts a child's peak at that of its parent.
func resetPeakMemory() {
	debug.FreeOSMemory()
	must.Do(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}
