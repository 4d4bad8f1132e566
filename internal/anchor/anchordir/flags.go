package anchordir

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	ledgerstore "github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// Options are the user's choices about anchors.
type Options struct {
	// Trust holds the keys of anchors that neither an invite nor the repository names.
	// If it is nil, they are those of the last run.
	Trust []crdt.Key
	// Store is where the ledger is. If it is empty, it is where it last was.
	Store string

	// Serve makes this node an anchor. The rest applies only then.
	Serve bool
	Flags
	// Forget drops the flags of the last run.
	Forget bool

	// Presumed are the strict goals of the node that this one submits for.
	Presumed []string
}

// Flags are the flags that an anchor remembers, so that a plain restart keeps its strict goals, its roles and its branch.
type Flags struct {
	Strict       []string   `json:"strict,omitempty"`
	Aliases      []string   `json:"aliases,omitempty"`      // NAME=GOAL
	Competitions []string   `json:"competitions,omitempty"` // GOAL or GOAL=SLOTS
	Claimers     []crdt.Key `json:"claimers,omitempty"`
	Admins       []crdt.Key `json:"admins,omitempty"`
	Attempts     int        `json:"attempts,omitempty"` // if not zero, it replaces the repository's
	Follow       *bool      `json:"follow,omitempty"`   // nil if it was not given
}

// Amend adds the flags to the repository's lease settings, and compiles the result.
func (o Flags) Amend(policy anchor.Policy) (*anchor.Rules, error) {
	policy.Strict = append(policy.Strict, o.Strict...)
	policy.Claimers, policy.Admins = append(policy.Claimers, o.Claimers...), append(policy.Admins, o.Admins...)
	if o.Attempts != 0 {
		policy.Attempts = o.Attempts
	}
	aliases, competitions := map[crdt.Task]crdt.Task{}, map[crdt.Task]int{}
	maps.Copy(aliases, policy.Aliases)
	maps.Copy(competitions, policy.Competitions)
	for _, text := range o.Aliases {
		name, goal, found := strings.Cut(text, "=")
		if !found {
			return nil, fault.Usagef("--alias takes NAME=GOAL, and not %q", text)
		}
		aliases[crdt.Task(name)] = crdt.Task(goal)
	}
	for _, text := range o.Competitions {
		goal, digits, found := strings.Cut(text, "=")
		competitions[crdt.Task(goal)] = 2
		if found {
			slots, err := strconv.Atoi(digits)
			if err != nil {
				return nil, fault.Usagef("--competition takes GOAL or GOAL=3, and not %q", text)
			}
			competitions[crdt.Task(goal)] = slots
		}
	}
	policy.Aliases, policy.Competitions = aliases, competitions
	rules, err := policy.Compile()
	if err != nil {
		return nil, fault.Usagef("the anchor's flags: %w", err)
	}
	return rules, nil
}

// fillFrom takes each flag that was not given from an earlier run, and lists those that it took.
func (o *Flags) fillFrom(earlier Flags) []string {
	taken := slices.Concat(
		fill("strict", &o.Strict, earlier.Strict), fill("alias", &o.Aliases, earlier.Aliases),
		fill("competition", &o.Competitions, earlier.Competitions),
		fill("claimer", &o.Claimers, earlier.Claimers), fill("admin", &o.Admins, earlier.Admins))
	if o.Attempts == 0 && earlier.Attempts != 0 {
		o.Attempts, taken = earlier.Attempts, append(taken, fmt.Sprint("--attempts ", earlier.Attempts))
	}
	if o.Follow == nil && earlier.Follow != nil && *earlier.Follow {
		o.Follow, taken = earlier.Follow, append(taken, "--follow")
	}
	return taken
}

func fill[T string | crdt.Key](flag string, given *[]T, earlier []T) (taken []string) {
	if len(*given) == 0 {
		*given = earlier
		for _, value := range earlier {
			taken = append(taken, fmt.Sprintf("--%s %q", flag, value))
		}
	}
	return taken
}

// Resume readies the directory for a node that joins the mesh. It gives an anchor the flags of its
// last run, and saves whom to trust. proves is false for a node that only runs for the length of a command.
func (d *Dir) Resume(proves bool, note func(string)) error {
	saved, err := readState(d.path)
	switch {
	case err != nil:
		return err
	case d.Forget:
	case d.Serve && !saved.Served && len(d.Strict) == 0 && hasLedger(d.path):
		return fault.Usagef("%s has a ledger, but has lost the %s that remembered its strict goals: "+
			"give the anchor's flags again, or --forget if it had none", d.path, anchorFile)
	case d.Serve:
		if taken := d.fillFrom(saved.Flags); len(taken) > 0 {
			note("as in its last run, the anchor has " + strings.Join(taken, " ") + "; --forget drops what is not given again")
		}
	case saved.Served && proves:
		note("this data directory is an anchor's, and `run` serves no leases; `qedmesh anchor` does")
	}
	if saved.Served {
		if err := d.noteAddresses(); err != nil {
			return err
		}
	}
	if d.trustGiven && (d.Serve || proves && !saved.Served) { // a `run` by mistake must not erase the anchor's
		return statefile.Save(filepath.Join(d.path, trustFile), d.Trust)
	}
	return nil
}

// lastingStore returns the store to remember. The local one is not remembered, since naming it allows an empty ledger.
func (o Options) lastingStore() string {
	if ledgerstore.Local(o.Store) {
		return ""
	}
	return o.Store
}

// Remember saves an anchor's flags. Call it once they are known to be valid.
func (d *Dir) Remember() error {
	return d.update(func(saved *state) {
		saved.Served, saved.Store, saved.Flags = true, d.lastingStore(), d.Flags
	})
}
