package follow

import (
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/statefile"
)

// Head returns the commit that is checked out, or none during a move. It may be
// called at any time, and so goes by the saved state.
func (c *Checkout) Head() git.ID {
	var saved checkoutState
	_ = statefile.Load(c.path(checkoutFile), &saved) // Open has reported what is wrong with it
	return saved.Head
}
