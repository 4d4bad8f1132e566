// Package manifest reads qedmesh.toml, the file in which a repository names its
// axioms, its rules for pull requests, its open mesh and its strict goals. Every fork reads the file,
// so it has no setting that names a command or touches a donor's caps.
package manifest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// Name is the file's name, at the repository's root.
const Name = "qedmesh.toml"

// Limits on the file.
const (
	MaxBytes     = 1 << 20
	MaxAddresses = 32 // in one list
	MaxAnchors   = 16
)

// Manifest is a checked qedmesh.toml.
type Manifest struct {
	// Mesh names the repository's open mesh, and is empty if it has none.
	Mesh string
	// Seeds are addresses of members, each ending in /p2p/ and a peer id.
	Seeds   []multiaddr.Multiaddr
	Anchors []Anchor
	Rules   *anchor.Rules

	Axioms       []string // the project's own that a proof may rest on, sorted
	Reduced      bool     // the project takes proofs from lemmas that are still open
	LeaveAlone   Goals
	PullRequests PullRequests
}

// Anchor is one process that serves the ledger.
type Anchor struct {
	Key       crdt.Key
	Addresses []multiaddr.Multiaddr // optional: its heartbeats also say where it is
}

// Read reads the manifest of the repository at root. A repository without the
// file has the defaults: no open mesh, no anchor and no strict goal.
func Read(root string) (*Manifest, error) {
	path := filepath.Join(root, Name)
	// A link could lead to a device, or have a private file quoted in an error.
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Parse(nil)
	case err != nil:
		return nil, fault.Usage(err)
	case !info.Mode().IsRegular():
		return nil, fault.Usagef("%s is not a regular file: replace it with one", path)
	}
	data, err := fsutil.ReadAtMost(path, MaxBytes+1)
	if err != nil {
		return nil, fault.Usage(err)
	}
	return Parse(data)
}
