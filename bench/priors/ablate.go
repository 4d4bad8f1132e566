package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/bench/searchlog"
)

// ablateRare runs a benchmark without each much tried and rarely used row in turn, and prints the goals that are then
// lost. Only the goals whose proofs used the row are run again, since taking a move away leaves every other proof in reach.
func ablateRare(command []string, rows map[string]*row) {
	scratch := must.Get(os.MkdirTemp("", "priors"))
	defer func() { must.Do(os.RemoveAll(scratch)) }()
	for i, name := range slices.Sorted(maps.Keys(rows)) {
		r := rows[name]
		if r.Tries < idleTries || len(r.goals) > *rare {
			continue
		}
		var again []searchlog.Search
		if len(r.goals) > 0 {
			again = runWithout(command, name, r.goals, filepath.Join(scratch, fmt.Sprint(i)))
		}
		lost := slices.DeleteFunc(slices.Clone(r.goals), func(goal string) bool {
			return slices.ContainsFunc(again, func(s searchlog.Search) bool { return s.Goal == goal && s.Proved })
		})
		verdict := "idle"
		if len(lost) > 0 {
			verdict = "needed by " + strings.Join(lost, ", ")
		}
		fmt.Printf("%s\t%d tries\t%d proofs\t%s\n", name, r.Tries, len(r.goals), verdict)
	}
}

func runWithout(command []string, name string, goals []string, log string) []searchlog.Search {
	var quoted []string
	for _, goal := range goals {
		quoted = append(quoted, regexp.QuoteMeta(goal))
	}
	args := slices.Concat(command[1:], []string{"-without", name, "-log", log, "-only", "^(" + strings.Join(quoted, "|") + ")$"})
	said, err := exec.Command(command[0], args...).CombinedOutput()
	if err != nil {
		must.Failf("%s without %q: %w\n%s", command[0], name, err, said)
	}
	return read(log)
}
