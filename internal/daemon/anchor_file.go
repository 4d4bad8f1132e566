package daemon

import (
	"path/filepath"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/statefile"
)

const (
	anchorFile = "anchor.json" // marks a data directory as an anchor's
	trustFile  = "trust.json"  // holds AnchorOptions.Trust
)

// anchorState is the content of anchorFile.
type anchorState struct {
	Served  bool        `json:"served"`
	Retired []crdt.Key  `json:"retired,omitempty"`
	Store   string      `json:"store,omitempty"`
	Flags   AnchorFlags `json:"flags,omitzero"`
	// Next is the seed of the key that an unfinished rotation has chosen.
	Next []byte `json:"next,omitempty"`
	// Founder is the seed of a retired key that founded the mesh, and still signs invites and revocations.
	Founder []byte          `json:"founder,omitempty"`
	Former  []formerAddress `json:"former,omitempty"`
}

func readAnchorFile(dir string) (saved anchorState, err error) {
	err = statefile.Load(filepath.Join(dir, anchorFile), &saved)
	return saved, err
}

func updateAnchorFile(dir string, change func(*anchorState)) error {
	saved, err := readAnchorFile(dir)
	if err != nil {
		return err
	}
	change(&saved)
	return statefile.Save(filepath.Join(dir, anchorFile), saved)
}

// ownKeys returns the keys that this data directory has served under, oldest first.
func (d *Daemon) ownKeys() ([]crdt.Key, error) {
	saved, err := readAnchorFile(d.home.dir)
	if err != nil || !saved.Served && !d.options.Anchor.Serve {
		return nil, err
	}
	return append(saved.Retired, d.key()), nil
}

func (s *leaseService) requireAnchor() error {
	if len(s.own) == 0 {
		return fault.Usagef("%s has never served as an anchor: give the anchor's --data", s.d.home.dir)
	}
	return nil
}
