//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/qedmesh/qedmesh/bench/must"
)

// grace is how long a process may outlive its node before it counts as an orphan.
const grace = 15 * time.Second

// reaper inherits every process that outlives the node that started it.
type reaper struct {
	session int
	since   map[int]time.Time // of those that it holds
	orphans map[int]string
}

func newReaper() *reaper {
	must.Do(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	return &reaper{session: must.Get(unix.Getsid(0)), since: map[int]time.Time{}, orphans: map[int]string{}}
}

// processTree returns each process's children, by its id.
func processTree() map[int][]procfs.ProcStat {
	children := map[int][]procfs.ProcStat{}
	all, _ := procfs.AllProcs()
	for _, process := range all {
		if stat, err := process.Stat(); err == nil { // or it has just ended
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	return children
}

// look notes what the soak has inherited. Each node has a session of its own, and
// the soak's other commands share the soak's.
func (r *reaper) look(members []*member, tree map[int][]procfs.ProcStat) {
	held := map[int]time.Time{}
	for _, child := range tree[os.Getpid()] {
		isNode := func(m *member) bool { return m.pid() == child.PID }
		switch since, known := r.since[child.PID]; {
		case child.Session == r.session || slices.ContainsFunc(members, isNode):
		case child.State == "Z":
			_, _ = unix.Wait4(child.PID, nil, unix.WNOHANG, nil)
		case !known:
			held[child.PID] = time.Now()
		default:
			held[child.PID] = since
			if time.Since(since) > grace {
				r.orphans[child.PID] = fmt.Sprintf("%s (%d), from %s", child.Comm, child.PID, since.Format(time.TimeOnly))
			}
		}
	}
	r.since = held
}

// finish waits out the grace once the nodes have ended, and kills what is left.
func (r *reaper) finish(members []*member) {
	for r.look(members, processTree()); len(r.since) > 0; r.look(members, processTree()) {
		for pid := range r.since {
			if r.orphans[pid] != "" {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		time.Sleep(time.Second)
	}
}
