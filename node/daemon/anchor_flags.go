package daemon

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// PolicyFlags add to the repository's policy. An anchor remembers them, since a
// plain restart must neither free its strict goals nor open its roles.
type PolicyFlags struct {
	Strict       []string `json:"strict,omitempty"`
	Aliases      []string `json:"aliases,omitempty"`      // NAME=GOAL
	Competitions []string `json:"competitions,omitempty"` // GOAL or GOAL=SLOTS
	Claimers     []string `json:"claimers,omitempty"`
	Admins       []string `json:"admins,omitempty"`
	Attempts     int      `json:"attempts,omitempty"` // if not zero, it replaces the repository's
}

// fillFrom takes each flag that was not given from an earlier run, and lists those that it took.
func (f *PolicyFlags) fillFrom(earlier PolicyFlags) (taken []string) {
	fill := func(flag string, given *[]string, before []string) {
		if len(*given) == 0 {
			*given = before
			for _, value := range before {
				taken = append(taken, fmt.Sprintf("--%s %q", flag, value))
			}
		}
	}
	fill("strict", &f.Strict, earlier.Strict)
	fill("alias", &f.Aliases, earlier.Aliases)
	fill("competition", &f.Competitions, earlier.Competitions)
	fill("claimer", &f.Claimers, earlier.Claimers)
	fill("admin", &f.Admins, earlier.Admins)
	if f.Attempts == 0 && earlier.Attempts != 0 {
		taken = append(taken, fmt.Sprint("--attempts ", earlier.Attempts))
	}
	f.Attempts = cmp.Or(f.Attempts, earlier.Attempts)
	return taken
}

// recallFlags gives an anchor the flags of its last run.
func (d *Daemon) recallFlags() error {
	saved, err := readAnchorFile(d.home.dir)
	switch chosen := &d.options.Anchor; {
	case err != nil || d.visiting || chosen.Forget:
	case chosen.Serve:
		if taken := chosen.fillFrom(saved.Flags); len(taken) > 0 {
			d.note("as in its last run, the anchor has " + strings.Join(taken, " ") + "; --forget drops what is not given again")
		}
	case saved.Served && d.options.Workers > 0:
		d.note("this data directory is an anchor's, and `run` serves no leases; `qedmesh anchor` does")
	}
	return err
}

// rememberFlags saves an anchor's flags, once they have proved valid.
func (d *Daemon) rememberFlags() error {
	saved, err := readAnchorFile(d.home.dir)
	if err != nil {
		return err
	}
	saved.Flags = d.options.Anchor.PolicyFlags
	return writeAnchorFile(d.home.dir, saved)
}

// unmatched holds the strict patterns that have named no goal so far.
type unmatched map[string]func(crdt.Task) bool

func newUnmatched(patterns []string) unmatched {
	all := unmatched{}
	for _, pattern := range patterns {
		if matches, err := (project{}).selection([]string{pattern}); err == nil {
			all[pattern] = matches
		}
	}
	return all
}

func (u unmatched) strike(goals []anchor.Goal) {
	for pattern, matches := range u {
		for _, goal := range goals {
			if matches(goal.Task) {
				delete(u, pattern)
				break
			}
		}
	}
}
