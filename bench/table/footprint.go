package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/qedmesh/qedmesh/bench/must"
)

// footprint is the memory that some processes and their descendants now have, in bytes.
type footprint struct {
	// proportional is their PSS, which divides each page among all that map it. Other Lean processes on the machine lower it.
	proportional uint64
	// alone does not depend on those: it is their anonymous pages, and for each mapped file the most that one of them has resident.
	alone uint64
}

func footprintOf(commands []*exec.Cmd) (total footprint) {
	largest := map[string]uint64{} // by file
	for _, pid := range withDescendants(commands) {
		resident, file := map[string]uint64{}, ""
		for line := range strings.Lines(string(must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/smaps", pid))))) {
			fields := strings.Fields(line)
			size := func() uint64 { return must.Get(strconv.ParseUint(fields[1], 10, 64)) << 10 }
			switch {
			case !strings.HasSuffix(fields[0], ":"):
				file = fields[3] + " " + fields[4] // its device and inode
			case fields[0] == "Pss:":
				total.proportional += size()
			case fields[0] == "Rss:":
				resident[file] += size()
			case fields[0] == "Anonymous:":
				resident[file] -= size()
				total.alone += size()
			}
		}
		for file, size := range resident {
			largest[file] = max(largest[file], size)
		}
	}
	for _, size := range largest {
		total.alone += size
	}
	return total
}

func withDescendants(commands []*exec.Cmd) (pids []int) {
	children := map[int][]int{}
	for _, process := range must.Get(procfs.AllProcs()) {
		if stat, err := process.Stat(); err == nil { // or it has just ended
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	for _, command := range commands {
		pids = append(pids, command.Process.Pid)
	}
	for i := 0; i < len(pids); i++ {
		pids = slices.Concat(pids, children[pids[i]])
	}
	return pids
}
