// Package anchordir owns what a data directory keeps about anchors: those that the node trusts and,
// if it is one, its flags, keys and ledger. It also backs them up, restores them and rotates the key.
package anchordir

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/qedmesh/qedmesh/crdt"
	ledgerstore "github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/statefile"
)

const (
	anchorFile   = "anchor.json" // marks a data directory as an anchor's
	trustFile    = "trust.json"  // holds Options.Trust
	ledgerFolder = "ledger"      // holds the ledger, unless that is on etcd
)

// Dir is the anchors' part of a data directory, which the caller has locked.
type Dir struct {
	Options
	Mesh string // the id of the node's mesh, under which etcd keeps the ledger

	path       string
	trustGiven bool // by this run's flags
	rotated    atomic.Bool
}

// Open completes the options with the store and the trusted anchors of the last run, so that
// the same goals stay strict and the same proofs count. It writes nothing.
func Open(path string, options Options) (*Dir, error) {
	d := &Dir{Options: options, path: path, trustGiven: options.Trust != nil || options.Forget}
	saved, err := readState(path)
	d.Store = cmp.Or(ledgerstore.Absolute(d.Store), saved.Store)
	if err == nil && !d.trustGiven {
		err = statefile.Load(filepath.Join(path, trustFile), &d.Trust)
	}
	return d, err
}

// HasServed reports whether a data directory is an anchor's.
func HasServed(path string) (bool, error) {
	saved, err := readState(path)
	return saved.Served, err
}

// state is the content of anchorFile.
type state struct {
	Served  bool       `json:"served"`
	Retired []crdt.Key `json:"retired,omitempty"`
	Store   string     `json:"store,omitempty"`
	Flags   Flags      `json:"flags,omitzero"`
	// Next is the seed of the key that an unfinished rotation has chosen.
	Next []byte `json:"next,omitempty"`
	// Founder is the seed of a retired key that founded the mesh, and still signs invites and revocations.
	Founder []byte          `json:"founder,omitempty"`
	Former  []formerAddress `json:"former,omitempty"`
}

func readState(dir string) (saved state, err error) {
	err = statefile.Load(filepath.Join(dir, anchorFile), &saved)
	return saved, err
}

func (d *Dir) update(change func(*state)) error {
	saved, err := readState(d.path)
	if err != nil {
		return err
	}
	change(&saved)
	return statefile.Save(filepath.Join(d.path, anchorFile), saved)
}

// OwnKeys returns the keys that this data directory has served under, oldest first.
func (d *Dir) OwnKeys(current crdt.Key) ([]crdt.Key, error) {
	saved, err := readState(d.path)
	if err != nil || !saved.Served && !d.Serve {
		return nil, err
	}
	return append(saved.Retired, current), nil
}

// OpenStore opens the store that has the ledger.
func (d *Dir) OpenStore() (ledgerstore.Store, error) {
	return ledgerstore.Open(d.Store, filepath.Join(d.path, ledgerFolder), d.Mesh)
}

// hasLedger reports whether the data directory holds a ledger.
func hasLedger(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ledgerFolder))
	return err == nil
}

// CheckOneLedger fails if an anchor that was given no store would start a ledger while another seems
// to exist elsewhere, since each could grant the same goal.
func (d *Dir) CheckOneLedger(self crdt.Key, anchors []crdt.Key) error {
	saved, err := readState(d.path)
	other := slices.IndexFunc(anchors, func(key crdt.Key) bool { return key != self })
	switch {
	case err != nil || d.Store != "" || hasLedger(d.path):
		return err
	case saved.Served:
		return fault.Usagef("this anchor's ledger is not in %s: give the --store that it ran with, or --store badger to start an empty one", d.path)
	case other >= 0:
		return fault.Usagef("this mesh has the anchor %s too, and two ledgers could each grant one goal: "+
			"give both the same --store etcd://…, or if that one is gone for good, give --store badger", anchors[other].Short())
	}
	return nil
}
