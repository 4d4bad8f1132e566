package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const clockTick = 10 * time.Millisecond // USER_HZ, on every architecture that Lean runs on

// Measure adds up a process and its descendants. One that has just ended counts
// for nothing here; its CPU time reappears in its parent's.
func Measure(pid int) Usage {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}
	}
	usage := Usage{CPU: cpuOf(process)}
	if status, err := process.NewStatus(); err == nil {
		usage.Memory = status.RssAnon + status.RssShmem + status.VmSwap
	}
	tasks := filepath.Join("/proc", strconv.Itoa(pid), "task")
	threads, _ := os.ReadDir(tasks)
	for _, thread := range threads {
		children, _ := os.ReadFile(filepath.Join(tasks, thread.Name(), "children"))
		for child := range strings.FieldsSeq(string(children)) {
			if childPID, err := strconv.Atoi(child); err == nil {
				usage.add(Measure(childPID))
			}
		}
	}
	return usage
}

// measureCPU counts a process, and those of its descendants that have ended.
func measureCPU(pid int) time.Duration {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	return cpuOf(process)
}

func cpuOf(process procfs.Proc) time.Duration {
	stat, _ := process.Stat() // it may have just ended
	return (time.Duration(stat.UTime+stat.STime) + time.Duration(stat.CUTime+stat.CSTime)) * clockTick
}

// lowerDiskPriority lets a group use the disk only when nobody else does.
func lowerDiskPriority(group int) {
	const whoGroup, idleClass = 2, 3 << 13 // from <linux/ioprio.h>
	_, _, _ = syscall.Syscall(syscall.SYS_IOPRIO_SET, whoGroup, uintptr(group), idleClass)
}
