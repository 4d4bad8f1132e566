package daemon

import (
	"cmp"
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

// AnchorOptions are the user's choices about anchors.
type AnchorOptions struct {
	// Trust holds the keys of anchors that neither an invite nor the repository names.
	// If it is nil, they are those of the last run.
	Trust []crdt.Key
	// Store is where the ledger is. If it is empty, it is where it last was.
	Store string

	// Serve makes this node an anchor. The rest applies only then.
	Serve bool
	AnchorFlags
	// Forget drops the flags of the last run.
	Forget bool

	presumed []string // the strict goals of the node that this one submits for
}

// AnchorFlags are those that an anchor remembers, since a plain restart must not
// free its strict goals, open its roles, or go back to the goals of an old checkout.
type AnchorFlags struct {
	Strict       []string   `json:"strict,omitempty"`
	Aliases      []string   `json:"aliases,omitempty"`      // NAME=GOAL
	Competitions []string   `json:"competitions,omitempty"` // GOAL or GOAL=SLOTS
	Claimers     []crdt.Key `json:"claimers,omitempty"`
	Admins       []crdt.Key `json:"admins,omitempty"`
	Attempts     int        `json:"attempts,omitempty"` // if not zero, it replaces the repository's
	Follow       *bool      `json:"follow,omitempty"`   // nil if it was not given
}

// amend adds the flags to a policy.
func (o AnchorFlags) amend(policy anchor.Policy) (*anchor.Rules, error) {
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
		if competitions[crdt.Task(goal)] = 2; found {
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
func (o *AnchorFlags) fillFrom(earlier AnchorFlags) []string {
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

// recallAnchor completes the options with those of the last run.
func (d *Daemon) recallAnchor() error {
	saved, err := readAnchorFile(d.home.dir)
	if err != nil {
		return err
	}
	chosen := &d.options.Anchor
	chosen.Store = cmp.Or(ledgerstore.Absolute(chosen.Store), saved.Store)
	switch {
	case d.visiting || chosen.Forget:
	case chosen.Serve && !saved.Served && len(chosen.Strict) == 0 && hasLedger(d.home.dir):
		return fault.Usagef("%s has a ledger, but has lost the %s that remembered its strict goals: "+
			"give the anchor's flags again, or --forget if it had none", d.home.dir, anchorFile)
	case chosen.Serve:
		if taken := chosen.fillFrom(saved.Flags); len(taken) > 0 {
			d.note("as in its last run, the anchor has " + strings.Join(taken, " ") + "; --forget drops what is not given again")
		}
		if chosen.Follow != nil {
			d.options.Follow.Enabled = *chosen.Follow
		}
	case saved.Served && d.options.Workers > 0:
		d.note("this data directory is an anchor's, and `run` serves no leases; `qedmesh anchor` does")
	}
	if saved.Served && !d.visiting {
		if err := d.noteAddresses(); err != nil {
			return err
		}
	}
	return d.recallTrust(saved.Served)
}

// recallTrust gives a node or a command the anchors that the last run was told to
// trust, so that their strict goals stay strict, and all count the same proofs.
func (d *Daemon) recallTrust(served bool) error {
	path, chosen := filepath.Join(d.home.dir, trustFile), &d.options.Anchor
	command := d.visiting || d.options.Workers == 0 && !chosen.Serve
	switch {
	case chosen.Trust == nil && !chosen.Forget:
		return statefile.Load(path, &chosen.Trust)
	case command, served && !chosen.Serve: // a `run` by mistake must not erase the anchor's
		return nil
	}
	return statefile.Save(path, chosen.Trust)
}

// lastingStore is the store to remember. The local one is not, since naming it is leave to start an empty ledger.
func (o AnchorOptions) lastingStore() string {
	if ledgerstore.Local(o.Store) {
		return ""
	}
	return o.Store
}

// rememberAnchor saves an anchor's flags, once they have proved valid.
func (d *Daemon) rememberAnchor() error {
	return updateAnchorFile(d.home.dir, func(saved *anchorState) {
		saved.Served, saved.Store, saved.Flags = true, d.options.Anchor.lastingStore(), d.options.Anchor.AnchorFlags
	})
}
