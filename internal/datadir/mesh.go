package datadir

import (
	"path/filepath"

	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/internal/statefile"
)

// MeshFile holds Mesh.
const MeshFile = "mesh.json"

// Mesh is what a node remembers of its mesh.
type Mesh struct {
	Invite   string `json:"invite,omitempty"`
	Agreed   string `json:"agreed,omitempty"`   // the open mesh that the user said yes to
	Declined string `json:"declined,omitempty"` // or no to
	// WasOpen says that the last run was in an open mesh, so the store's shared records may be sent to one.
	WasOpen bool `json:"guarded,omitempty"`
	// SharedUnder is a digest of the last run's private mesh, and of what git ignored then.
	SharedUnder string `json:"screened,omitempty"`

	Listen    []string              `json:"listen,omitempty"`    // as the user gave them
	Bound     []multiaddr.Multiaddr `json:"bound,omitempty"`     // with the ports that it got
	Addresses []multiaddr.Multiaddr `json:"addresses,omitempty"` // for an invite made while it is stopped
}

// ReadMesh returns the zero Mesh for a directory that has never been in one.
func ReadMesh(dir string) (saved Mesh, err error) {
	err = statefile.Load(filepath.Join(dir, MeshFile), &saved)
	return saved, err
}
